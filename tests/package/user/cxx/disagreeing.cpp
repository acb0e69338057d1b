// Compiled twice, with and without LISTED, and linked into one program. Each half makes objects of
// the same classes, and the other half uses and drops them.
#include <arcrt.hpp>

#include <string>
#include <vector>

struct Item : arc::object {
    virtual ~Item() = default;
    static inline int live = 0;
};

struct Shelf : Item {
    Shelf() {
        live++;
    }
    ~Shelf() override {
        live--;
    }
    std::string label = std::string(100, 'x');
    arc::ref<Shelf> next;
    std::vector<arc::ref<Shelf>> parts;
};

#ifdef LISTED
ARC_CLASS(Item);
ARC_CLASS(Shelf, label, next, parts);
#define MINE listed
#else
#define MINE unlisted
#endif

arc::ref<Item> listed(const arc::ref<Item> &theirs);
arc::ref<Item> unlisted(const arc::ref<Item> &theirs);

arc::ref<Item> MINE(const arc::ref<Item> &theirs) {
    auto shelf = arc::make<Shelf>();
    shelf->next = arc::make<Shelf>();
    shelf->parts.push_back(arc::dynamic_pointer_cast<Shelf>(theirs));
    return arc::weak(shelf).lock();
}

#ifdef LISTED
static int edges_of(const arc::ref<Item> &item) {
    int count = 0;
    arc_each_edge(
        item.handle(), [](void *, const char *, void *sum) { ++*static_cast<int *>(sum); }, &count);
    return count;
}

int main() {
    arc::ref<Item> head = unlisted(nullptr);
    for (int i = 0; i < 100; i++)
        head = unlisted(listed(head));
    bool right = Item::live == 402 && edges_of(head) == 0 && edges_of(listed(head)) == 2;
    head.reset();
    return right && Item::live == 0 ? 0 : 1;
}
#endif
