// A layer makes its lines only when the next one asks for them, and keeps them only while they are
// wanted. So no whole image goes out to memory between two layers.
#include "convolution/network.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <stdexcept>

#include "runner/run.hpp"
#include "simd/kernel_set.hpp"
#include "support/parallel.hpp"

namespace phytospec {
namespace {

constexpr size_t kWidestPiece = 1024;
constexpr size_t kSmallestPiece = 128;  // In less, the margins would be most of the work.
constexpr size_t kPieceStep = 32;
constexpr size_t kStripSamples = 4 * kTilesAtOnce;  // So that a strip stays in a near cache.

struct Span {
  size_t begin{};
  size_t end{};

  [[nodiscard]] size_t size() const { return end - begin; }
  [[nodiscard]] Span doubled() const { return {2 * begin, 2 * end}; }
  [[nodiscard]] Span halved() const { return {begin / 2, divide_up(end, 2)}; }
  [[nodiscard]] Span in_whole(size_t tile, size_t limit) const {
    return {begin / tile * tile, std::min(limit, divide_up(end, tile) * tile)};
  }
  // The inputs that these outputs depend on, if only in their rounding.
  [[nodiscard]] Span reach(size_t tile, size_t limit) const {
    const Span wider{std::max<size_t>(begin, 1) - 1, std::min(end + 1, limit)};
    return tile == 4 ? wider.with(in_whole(tile, limit)) : wider;
  }
  [[nodiscard]] Span with(Span other) const {
    return size() == 0 ? other : Span{std::min(begin, other.begin), std::max(end, other.end)};
  }
};

// A layer made ready, or the given image.
struct Node {
  size_t lines, samples, channels;
  const NetworkLayer* layer{};
  Filter filter{};
  Buffer<float> weights{};
};

Node prepared(const NetworkLayer& layer, const std::vector<Node>& before) {
  const Node& source = before.at(layer.source);
  const size_t step = layer.pools ? 2 : 1;
  Node node{source.lines / step, source.samples / step, layer.bias.size(), &layer};
  const Node& half = layer.coarse ? before.at(*layer.coarse) : node;
  const bool scales_fit = 2 * half.lines == source.lines && 2 * half.samples == source.samples &&
                          source.channels % kChannelBlock == 0 &&
                          (!layer.coarse || (!layer.pools && half.channels == source.channels));
  if (node.channels == 0 || node.channels % kChannelBlock != 0 ||
      layer.kernel.size() != 9 * source.channels * node.channels ||
      ((layer.pools || layer.coarse) && !scales_fit))
    throw std::invalid_argument("A layer does not fit the images before it.");
  // Tall tiles at the coarsest scale would add half to the lines that an answer depends on.
  const size_t tile_lines = 8 * node.lines > before[0].lines ? 4 : 2;
  node.filter = {{3, tile_lines, 1}, {3, 4, 1},         source.channels,
                 node.channels,      layer.bias.data(), true};
  node.weights = Buffer<float>(node.filter.terms() * source.channels * node.channels);
  kernels().convolution.transform_kernel(node.filter, layer.kernel.data(), node.weights.data());
  node.filter.weights = node.weights.data();
  return node;
}

// The work for one rectangle of the map.
class Piece {
 public:
  Piece(const std::vector<Node>& nodes, const Images<const float>& image, Span lines, Span samples)
      : nodes_(nodes), image_(image), wanted_{lines, samples}, states_(nodes.size()) {
    states_.back().made = wanted_;
    size_t room = 0;
    for (size_t index = nodes.size(); index-- > 1;) {
      const Node& node = nodes[index];
      const Filter& filter = node.filter;
      State& state = states_[index];
      const auto [down, across] = state.made;
      state.read = {down.reach(filter.down.tile, node.lines), across.reach(4, node.samples)};
      state.made = {down.in_whole(filter.down.tile, node.lines), across.in_whole(4, node.samples)};
      state.first = state.next = state.made.lines.begin;
      const auto [read_lines, read_samples] = state.read;
      want(node.layer->source,
           node.layer->pools ? Area{read_lines.doubled(), read_samples.doubled()} : state.read);
      if (node.layer->coarse)
        want(*node.layer->coarse, {read_lines.halved(), read_samples.halved()});
      room = std::max(room,
                      filter.scratch() + filter.strip(1, 1, kStripSamples).size() + kChannelBlock);
    }
    scratch_ = Buffer<float>(room);
    std::fill_n(scratch_.data(), room, 0.0F);  // Idle lanes must not meet slow subnormal numbers.
  }

  // Calls `use(line, values)` with each line of the last layer.
  template <class Use>
  void run(const Use& use) {
    const size_t last = nodes_.size() - 1;
    for (size_t line = wanted_.lines.begin; line < wanted_.lines.end; ++line) {
      make_up_to(last, line);
      use(line, at(last, line, wanted_.samples.begin));
    }
  }

 private:
  struct Area {
    Span lines, samples;
  };
  struct State {
    Area made, read;                   // Of the node's result, and of its input at the same scale.
    std::deque<Buffer<float>> blocks;  // Each has one tile's lines,
    size_t first{}, next{};            // from this line, up to this.
  };

  void want(size_t index, Area area) {
    Area& made = states_[index].made;
    made = {made.lines.with(area.lines), made.samples.with(area.samples)};
  }

  [[nodiscard]] const float* at(size_t index, size_t line, size_t sample) const {
    if (index == 0) return image_.at(0, line, sample);
    const State& state = states_[index];
    const size_t tile = nodes_[index].filter.down.tile;
    const Span samples = state.made.samples;
    return state.blocks[(line - state.first) / tile].data() +
           (line % tile * samples.size() + sample - samples.begin) * nodes_[index].channels;
  }

  [[nodiscard]] bool is_still_wanted(size_t index, size_t line) const {
    for (size_t later = index + 1; later < nodes_.size(); ++later) {
      const NetworkLayer& layer = *nodes_[later].layer;
      const size_t from = std::max<size_t>(states_[later].next, 1) - 1;
      if (layer.source == index && line >= (layer.pools ? 2 * from : from)) return true;
      if (layer.coarse == index && line >= from / 2) return true;
    }
    return false;
  }

  float* new_block(size_t index) {
    State& state = states_[index];
    const size_t tile = nodes_[index].filter.down.tile;
    if (state.blocks.empty() || is_still_wanted(index, state.first + tile - 1)) {
      state.blocks.emplace_back(tile * state.made.samples.size() * nodes_[index].channels);
    } else {
      state.blocks.push_back(std::move(state.blocks.front()));
      state.blocks.pop_front();
      state.first += tile;
    }
    return state.blocks.back().data();
  }

  void make_up_to(size_t index, size_t line) {  // NOLINT(misc-no-recursion)
    const Node& node = nodes_[index];
    State& state = states_[index];
    while (index > 0 && state.next <= line) {
      check_interrupt();
      const size_t tile = node.filter.down.tile;
      const size_t lowest = std::min(state.next + tile, state.read.lines.end - 1);
      if (node.layer->coarse) make_up_to(*node.layer->coarse, lowest / 2);
      make_up_to(node.layer->source, node.layer->pools ? 2 * lowest + 1 : lowest);
      float* block = new_block(index);
      const Span all = state.made.samples;
      for (size_t first = all.begin; first < all.end; first += kStripSamples) {
        const Span samples{first, std::min(all.end, first + kStripSamples)};
        Images<float> strip = node.filter.strip(1, 1, samples.size());
        strip.data = scratch_.data() + node.filter.scratch();
        fill(index, first, strip);
        const Images<float> result{block + (first - all.begin) * node.channels,
                                   1,
                                   tile,
                                   samples.size(),
                                   node.channels,
                                   all.size() - samples.size()};
        kernels().convolution.convolve(node.filter, strip, result, scratch_.data());
      }
      state.next += tile;
    }
  }

  void fill(size_t index, size_t first, const Images<float>& strip) const {
    const NetworkLayer& layer = *nodes_[index].layer;
    const State& state = states_[index];
    const Span lines = state.read.lines;
    const size_t begin = std::max(first, state.read.samples.begin + 1) - 1;
    const Span samples{begin, std::clamp(first + strip.samples - 1, begin, state.read.samples.end)};
    const size_t step = layer.pools ? 2 : 1;
    const size_t left = samples.begin + 1 - first;
    for (size_t row = 0; row < strip.lines; ++row) {
      const size_t line = state.next + row - 1;  // It wraps around above the image.
      const size_t filled = line >= lines.begin && line < lines.end ? samples.size() : 0;
      std::fill(strip.at(0, row), strip.at(0, row, left), 0.0F);
      std::fill(strip.at(0, row, left + filled), strip.at(0, row + 1), 0.0F);
      if (filled == 0) continue;
      const LineSource source{
          at(layer.source, step * line, step * samples.begin),
          layer.pools ? at(layer.source, 2 * line + 1, 2 * samples.begin) : nullptr,
          layer.coarse ? at(*layer.coarse, line / 2, samples.begin / 2) : nullptr,
          samples.begin % 2 == 1,
          filled,
          strip.channels};
      kernels().convolution.fill_line(source, strip.at(0, row, left));
    }
  }

  const std::vector<Node>& nodes_;
  Images<const float> image_;
  Area wanted_;
  std::vector<State> states_;
  Buffer<float> scratch_;
};

Span part_of(Span all, size_t index, size_t count) {
  const auto edge = [=](size_t at) {
    return at == count ? all.end : all.begin + all.size() * at / count / kPieceStep * kPieceStep;
  };
  return {edge(index), edge(index + 1)};
}

}  // namespace

void map_by_network(const std::vector<NetworkLayer>& layers, const Program<float>& last,
                    const Images<const float>& image, size_t first_line, size_t end_line,
                    float* scores, size_t threads) {
  std::vector<Node> nodes;
  nodes.push_back({image.lines, image.samples, image.channels});
  for (const NetworkLayer& layer : layers) nodes.push_back(prepared(layer, nodes));
  const size_t channels = nodes.back().channels;
  if (layers.empty() || nodes.back().lines != image.lines || channels != last.inputs())
    throw std::invalid_argument("The last layer does not fit the map.");

  const Span lines{first_line, end_line};
  if (first_line >= end_line) return;

  // Each thread gets as many pieces as the others. They are cut where that adds the least margin.
  const size_t fewest = divide_up(image.samples, kWidestPiece);
  size_t across = 1;
  size_t down = 1;
  for (size_t left = divide_up(fewest, threads) * threads, factor = 2; left > 1; ++factor) {
    for (; left % factor == 0; left /= factor) {
      const bool is_wide = across < fewest || image.samples / across > lines.size() / down;
      (is_wide ? across : down) *= factor;
    }
  }
  across = std::clamp<size_t>(image.samples / kSmallestPiece, 1, across);
  down = std::clamp<size_t>(lines.size() / kSmallestPiece, 1, down);

  parallel_each(across * down, threads, [&](size_t index) {
    const Span samples = part_of({0, image.samples}, index % across, across);
    Source source{};
    source.type = Type::f32;
    source.lines = 1;
    source.samples = samples.size();
    source.strides = {static_cast<ptrdiff_t>(samples.size() * channels * sizeof(float)),
                      static_cast<ptrdiff_t>(channels * sizeof(float)), sizeof(float)};
    source.bands.resize(channels);
    std::iota(source.bands.begin(), source.bands.end(), 0);
    Piece piece(nodes, image, part_of(lines, index / across, down), samples);
    piece.run([&](size_t line, const float* values) {
      source.memory = reinterpret_cast<const std::byte*>(values);
      float* to = scores + (line * image.samples + samples.begin) * last.outputs();
      run<float>(last, source, nullptr, {to, nullptr, nullptr, 0, nullptr}, 1);
    });
  });
}

}  // namespace phytospec
