// One layer of the context network: a padded 3 x 3 convolution of images, then ReLU.
#pragma once

#include <cstddef>

namespace phytospec {

constexpr size_t kChannelBlock = 16;  // A layer's outputs are a multiple of it.

// Images are (lines, samples, channels), and the kernel is (3, 3, inputs, outputs).
struct ImageLayer {
  size_t lines, samples, inputs, outputs;  // The first two are those of the result.
  const float* image;
  bool pools;           // The image is twice as large, and the largest of each 2 x 2 is taken.
  const float* coarse;  // Null, or an image half as large that is stretched and added.
  const float* kernel;
  const float* bias;

  [[nodiscard]] size_t result_size() const { return lines * samples * outputs; }
  [[nodiscard]] size_t image_size() const { return lines * samples * inputs * (pools ? 4 : 1); }
  [[nodiscard]] size_t coarse_size() const { return lines * samples * inputs / 4; }
  [[nodiscard]] size_t kernel_size() const { return 9 * inputs * outputs; }

  // The same layer, for another image of its batch.
  [[nodiscard]] ImageLayer at(size_t index) const {
    ImageLayer moved = *this;
    moved.image += index * image_size();
    if (coarse != nullptr) moved.coarse += index * coarse_size();
    return moved;
  }
};

struct LayerGradients {
  const float* result;
  const float* by_result;
  const float* turned_kernel;  // (3, 3, outputs, inputs), turned by 180 degrees.
  float* by_image;             // Null if it is not wanted.
  float* by_coarse;
  float* by_weights;  // The kernel's, then the bias's.
};

// Lines of an image, for a convolution: [block of channels][place][channel]. A place counts along
// the lines, each of which starts with a zero. So every tap is a fixed number of places away.
struct Planes {
  static constexpr size_t kSpare = 20;  // Places, for the last run of a kernel to read.
  float* data;
  size_t lines, samples, channels;

  [[nodiscard]] size_t stride() const { return samples + 1; }
  [[nodiscard]] size_t places() const { return (lines + 2) * stride() + kSpare; }
  [[nodiscard]] size_t blocks() const { return (channels + kChannelBlock - 1) / kChannelBlock; }
  [[nodiscard]] size_t size() const { return blocks() * places() * kChannelBlock; }
  [[nodiscard]] float* at(size_t block, size_t place) const {
    return data + (block * places() + place) * kChannelBlock;
  }
};

void convolve_images(const ImageLayer& layer, size_t count, float* results, size_t threads);

// `gradients.turned_kernel` is filled in. Sums over the images are taken in their order.
void convolve_images_back(const ImageLayer& layer, size_t count, LayerGradients gradients,
                          size_t threads);

}  // namespace phytospec
