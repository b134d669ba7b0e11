#include "runner/rows.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "simd/kernel_set.hpp"
#include "support/parallel.hpp"

namespace phytospec {
namespace {

// Whether every spectrum already lies in memory as an array of T.
template <class T>
bool has_dense_rows(const Source& source) {
  const auto [line, sample, band] = source.strides;
  const size_t places = reinterpret_cast<uintptr_t>(source.memory) | static_cast<size_t>(line) |
                        static_cast<size_t>(sample);
  size_t strays = 0;
  for (size_t index = 0; index < source.bands.size(); ++index) {
    strays |= source.bands[index] ^ index;
  }
  return source.type == (std::is_same_v<T, float> ? Type::f32 : Type::f64) && strays == 0 &&
         band == ptrdiff_t{sizeof(T)} && places % sizeof(T) == 0;
}

// One thread's share of the work.
template <class T>
class RowWorker {
 public:
  RowWorker(const Program<T>& program, const Source& source, T* values)
      : kernels_(kernels().tiles<T>()),
        program_(program),
        source_(source),
        values_(values),
        scratch_(program.has_callback() ? program.inputs() : 0) {
    if (has_dense_rows<T>(source)) return;
    layout_ = layout_of(source, {0, program.inputs()});
    layout_->next_tile = static_cast<ptrdiff_t>(kernels_.lanes) * layout_->sample_stride;
    tiles_ = Buffer<T>(2 * program.inputs() * kernels_.lanes);
  }

  void run(size_t pixel, size_t end) const {
    for (size_t round = 1; pixel < end; ++round) {
      if (round % 64 == 0) check_interrupt();
      const size_t sample = pixel % source_.samples;
      const size_t count = std::min({kernels_.lanes, end - pixel, source_.samples - sample});
      run_neighbours(source_.memory +
                         static_cast<ptrdiff_t>(pixel / source_.samples) * source_.strides[0] +
                         static_cast<ptrdiff_t>(sample) * source_.strides[1],
                     count, values_ + pixel * program_.outputs());
      pixel += count;
    }
  }

 private:
  void run_neighbours(const std::byte* first, size_t count, T* out) const {
    const T* row = reinterpret_cast<const T*>(first);
    ptrdiff_t step = source_.strides[1] / ptrdiff_t{sizeof(T)};
    if (layout_) {
      T* rows = tiles_.data() + program_.inputs() * kernels_.lanes;
      kernels_.load({*layout_, first, count, nullptr}, tiles_.data());
      kernels_.store(tiles_.data(), program_.inputs(), count, rows);
      row = rows;
      step = static_cast<ptrdiff_t>(program_.inputs());
    }
    for (size_t index = 0; index < count; ++index) {
      if (!kernels_.apply_to_row(program_.stages()[0], row + static_cast<ptrdiff_t>(index) * step,
                                 out + index * program_.outputs(), scratch_.data())) {
        throw CallbackFailed();
      }
    }
  }

  const TileKernels<T>& kernels_;
  const Program<T>& program_;
  const Source& source_;
  T* values_;
  Buffer<T> scratch_;
  std::optional<Layout> layout_;  // Spectra that are not dense go through a tile to become so.
  Buffer<T> tiles_;
};

}  // namespace

template <class T>
bool suits_rows(const Program<T>& program) {
  if (program.stages().size() != 1 || program.inputs() < kernels().tiles<T>().lanes) return false;
  const auto is_correction = [](const auto& operation) {
    return op::kIsCorrection<std::decay_t<decltype(operation)>, T>;
  };
  return program.has_callback() || std::visit(is_correction, program.stages()[0]);
}

template <class T>
void run_rows(const Program<T>& program, const Source& source, T* values, size_t threads) {
  const size_t pixels = source.lines * source.samples;
  threads = threads_worth(threads, pixels * program.cost());
  if (threads == 1) {
    RowWorker<T>(program, source, values).run(0, pixels);
    return;
  }
  // Few, long strips keep two threads from faulting on the same fresh huge page.
  const size_t strips = 4 * threads;
  parallel_for(strips, threads, [&] {
    return [&, worker = RowWorker<T>(program, source, values)](size_t strip) {
      worker.run(strip * pixels / strips, (strip + 1) * pixels / strips);
    };
  });
}

template bool suits_rows(const Program<float>&);
template bool suits_rows(const Program<double>&);
template void run_rows(const Program<float>&, const Source&, float*, size_t);
template void run_rows(const Program<double>&, const Source&, double*, size_t);

}  // namespace phytospec
