// LEMON's HowardMmc behind a C function. Only run() is timed, not the building of the graph.
#include <lemon/howard_mmc.h>
#include <lemon/static_graph.h>

#include <chrono>
#include <cstdint>
#include <utility>
#include <vector>

extern "C" double least_cycle_mean(int states, int actions, const int32_t *targets,
                                   const int64_t *costs, double *seconds) {
  using Graph = lemon::StaticDigraph;
  using Costs = Graph::ArcMap<long long>;

  std::vector<std::pair<int, int>> arcs;
  for (int edge = 0; edge < states * actions; ++edge) {
    arcs.emplace_back(edge / actions, targets[edge]);
  }
  Graph graph;
  graph.build(states, arcs.begin(), arcs.end());
  Costs cost(graph);
  for (int edge = 0; edge < states * actions; ++edge) {
    cost[graph.arc(edge)] = costs[edge];
  }

  const auto began = std::chrono::steady_clock::now();
  lemon::HowardMmc<Graph, Costs> howard(graph, cost);
  howard.run();
  *seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return howard.cycleMean();
}
