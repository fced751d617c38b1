// nanoflann's k-d tree over one cloud of three channels.
#pragma once

#include <nanoflann.hpp>

#include "plugins/registration/search.hpp"

namespace registration {

template <class T>
class KdTree {
 public:
  KdTree(const Clouds& clouds, int cloud, std::size_t leaf)
      : points_(clouds, cloud), tree_(3, points_, {leaf}) {
#if NANOFLANN_VERSION < 0x142
    tree_.buildIndex();
#endif
  }

  void find(const std::array<T, 3>& query, std::size_t k, std::uint32_t* indices,
            T* squared_distances) const {
    tree_.knnSearch(query.data(), k, indices, squared_distances);
  }

 private:
  // A point's coordinates lie together, as nanoflann's users keep them.
  struct Points {
    std::vector<std::array<T, 3>> all;

    Points(const Clouds& clouds, int cloud) : all(clouds.points) {
      for (int i = 0; i < clouds.points; ++i)
        all[i] = {clouds.row(cloud, 0)[i], clouds.row(cloud, 1)[i], clouds.row(cloud, 2)[i]};
    }
    [[nodiscard]] std::size_t kdtree_get_point_count() const { return all.size(); }
    [[nodiscard]] T kdtree_get_pt(std::size_t index, std::size_t axis) const { return all[index][axis]; }
    template <class Bounds>
    bool kdtree_get_bbox(Bounds& /*unknown*/) const {
      return false;
    }
  };

  Points points_;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<T, Points>, Points, 3, std::uint32_t>
      tree_;
};

}  // namespace registration
