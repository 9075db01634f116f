// A list that allocates nothing until it outgrows `kRoom` elements.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <utility>

namespace clocl::runtime {

template <class T, size_t kRoom>
class ShortList {
 public:
  ShortList() {}
  ShortList(std::initializer_list<T> items) {
    for (const T& item : items) push_back(item);
  }
  ShortList(ShortList&& other) {
    for (T& item : other) push_back(std::move(item));
    other.clear();
  }
  ~ShortList() {
    clear();
    release_heap();
  }

  void push_back(T item) {
    if (size_ == capacity_) [[unlikely]]
      grow();
    std::construct_at(items_ + size_++, std::move(item));
  }
  void clear() { std::destroy_n(items_, std::exchange(size_, 0)); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  T& front() const { return items_[0]; }
  T& back() const { return items_[size_ - 1]; }

 private:
  [[gnu::noinline]] void grow() {
    T* const larger = std::allocator<T>().allocate(2 * capacity_);
    std::uninitialized_move_n(items_, size_, larger);
    std::destroy_n(items_, size_);
    release_heap();
    items_ = larger;
    capacity_ *= 2;
  }
  void release_heap() {
    if (capacity_ > kRoom) std::allocator<T>().deallocate(items_, capacity_);
  }

  union {
    T room_[kRoom];
  };
  T* items_ = room_;
  size_t size_ = 0;
  size_t capacity_ = kRoom;
};

}  // namespace clocl::runtime
