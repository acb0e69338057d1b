// A plugin whose class differs with -DLONGER, though its name does not. Its main returns 0 if each
// of its objects had its own size and destructor.
#include <arcrt.hpp>

#include <array>

#ifdef LONGER
static constexpr size_t cells = 100;
#else
static constexpr size_t cells = 1;
#endif

static int ended;

struct Counted {
    virtual ~Counted() = default;
    [[nodiscard]] virtual size_t count() const = 0;
};

struct Node : arc::object, Counted {
    ~Node() override {
        ended++;
    }
    [[nodiscard]] size_t count() const override {
        return values.size();
    }
    arc::ref<Node> next;
    arc::weak<Node> self{this};
    std::array<long, cells> values{};
};
ARC_CLASS(Node, next, self);

int main() { // NOLINT(bugprone-exception-escape)
    ended = 0;
    arc::ref<Node> node = arc::make<Node>();
    node->next = arc::make<Node>();
    arc::ref<Counted> counted = node;
    bool right = arc_type_of(node.handle())->size >= sizeof(Node) && counted->count() == cells &&
                 arc_is_a(node.handle(), arc::family_of<Node>());
    node = nullptr;
    counted = nullptr;
    return right && ended == 2 ? 0 : 1;
}
