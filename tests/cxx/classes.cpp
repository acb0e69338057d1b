// Constructors, destructors, inheritance, and what a reference can do.
#include "common.hpp"

#include <sstream>
#include <unordered_set>

namespace {

std::string journal; // NOLINT(cert-err58-cpp)

struct Noisy final : arc::object {
    explicit Noisy(char letter) : name(letter) {}
    ~Noisy() {
        journal += name;
    }
    char name;
};
ARC_CLASS(Noisy);

struct Household : arc::object {
    arc::ref<Noisy> first = arc::make<Noisy>('a');
    std::vector<arc::ref<Noisy>> rest{arc::make<Noisy>('b')};
    arc::ref<Noisy> last = arc::make<Noisy>('c');
    ~Household() {
        journal += {'<', first->name, rest[0]->name, last->name, '>'};
    }
};
ARC_CLASS(Household, first, rest, last);

START_TEST(a_destructor_sees_its_members_which_then_go_in_reverse)
{
    arc::make<Household>();
    ck_assert_str_eq(journal.c_str(), "<abc>cba");
}
END_TEST

START_TEST(a_reference_does_what_a_shared_ptr_does)
{
    static_assert(sizeof(arc::ref<Person>) == sizeof(void *));
    static_assert(std::is_nothrow_move_constructible_v<arc::ref<Person>>);
    static_assert(!std::is_convertible_v<arc::ref<const Person>, arc::ref<Person>>);
    auto ann = arc::make<Person>("Ann");
    arc::ref<const Person> reader = ann;
    ck_assert(ann.use_count() == 2 && !ann.unique() && reader == ann && (*reader).name == "Ann");
    ck_assert(arc::const_pointer_cast<Person>(std::move(reader)) == ann);
    ck_assert(ann.unique());

    arc::ref<Person> other;
    ck_assert(!other && other == nullptr && nullptr != ann && !other.get() && !other.use_count());
    ck_assert(other < ann && ann > nullptr && ann <= ann && !(other >= ann));
    swap(ann, other);
    ann = std::move(other);
    const arc::ref<Person> &same = ann;
    ann = same;
    ck_assert(ann.use_count() == 1 && ann->name == "Ann");
    ck_assert((std::unordered_set<arc::ref<Person>>{ann, ann, nullptr}.size() == 2));
    std::ostringstream printed, expected;
    printed << ann;
    expected << ann.get();
    ck_assert(printed.str() == expected.str());

    ann->partner = arc::make<Person>("Bob");
    ann = ann->partner; // the source dies with the old object
    ck_assert(ann->name == "Bob" && Tracer::live == 1);
    arc::weak<const Person> watcher = arc::weak(ann);
    ck_assert(!watcher.expired() && watcher.use_count() == 1 && watcher.lock() == ann);
    ck_assert(watcher == arc::weak(ann.get()) && watcher != arc::weak<Person>());
    ann.reset();
    ck_assert(watcher.expired() && !watcher.lock() && Tracer::live == 0);
}
END_TEST

START_TEST(a_moved_weak_reference_is_empty)
{
    auto ann = arc::make<Person>("Ann");
    arc::ref<Person>::weak_type watchers[2] = {ann};
    watchers[1] = std::move(watchers[0]);
    ck_assert(watchers[0].expired());
    watchers[0] = arc::weak<Person>(std::move(watchers[1]));
    ck_assert(watchers[1].expired());
    const arc::weak<const Person> last = std::move(watchers[0]);
    ck_assert(watchers[0].expired() && last.lock() == ann);
}
END_TEST

struct Drawable {
    [[nodiscard]] virtual int draw() const = 0;

  protected:
    ~Drawable() = default;
};

struct Named {
    virtual ~Named() = default;
    [[nodiscard]] virtual std::string name() const = 0;
};

// It has no vtable, and its destructor is not virtual.
struct Widget : arc::object {
    int width = 7;
    arc::ref<Widget> next;
    arc::ref<Widget> self() {
        return arc::ref(this);
    }
};
ARC_CLASS(Widget, next);

struct Unlisted : Widget {
    int between = 1;
};

class Button final : public Unlisted, public Drawable, public virtual Named {
    friend arc::access;
    friend ARC_CLASS(Button, label);
    Button() {
        next = arc::make<Widget>();
    }
    ~Button() override = default;
    arc::ref<Person> label = arc::make<Person>("OK");

  public:
    [[nodiscard]] int draw() const override {
        return width;
    }
    [[nodiscard]] std::string name() const override {
        return label->name;
    }
};

START_TEST(bases_and_interfaces_lead_to_one_object)
{
    auto button = arc::make<Button>();
    arc::ref<Widget> widget = button;
    arc::ref<Drawable> drawable = button;
    arc::weak<Named> named = arc::weak(button);
    ck_assert(widget.get() == button.get() && drawable.get() == button.get());
    ck_assert(widget->width == 7 && drawable->draw() == 7 && named.lock()->name() == "OK");
    ck_assert(widget->self() == drawable && arc::ref<arc::object>(widget).get() == button.get());
    ck_assert_str_eq(edges_of(widget.handle()), "next label ");

    ck_assert(arc::static_pointer_cast<Button>(drawable).get() == button.get());
    ck_assert(arc::dynamic_pointer_cast<Button>(widget).get() == button.get());
    ck_assert(arc::dynamic_pointer_cast<Widget>(drawable).get() == widget.get());
    ck_assert(!arc::dynamic_pointer_cast<Button>(std::move(widget->next)) && widget->next);
    ck_assert(!arc::dynamic_pointer_cast<Person>(arc::ref<void>(widget)));
#ifdef __cpp_rtti
    ck_assert(arc::dynamic_pointer_cast<Named>(drawable).get() == button.get());
#endif
    button = nullptr;
    widget = nullptr;
    ck_assert_int_eq(Tracer::live, 1);
    drawable = nullptr;
    ck_assert(Tracer::live == 0 && named.expired());
}
END_TEST

} // namespace

namespace geometry {
struct Shape : arc::object {
    [[nodiscard]] virtual int area() const = 0;
    virtual ~Shape() = default;
    struct Style : arc::object {
        int red, green;
        arc::ref<Style> fallback;
    };

  protected:
    friend ARC_CLASS(Shape, style);
    arc::ref<Style> style = arc::make<Style>(1, 2);
};
ARC_CLASS(Shape::Style, fallback);

template <class Side, class Extra>
struct Square : Shape {
    friend ARC_CLASS(Square, side, extra);
    Side side = 3;
    Extra extra;
    [[nodiscard]] int area() const override {
        return side * side + style->green;
    }
};

template <class T>
struct Box : arc::object {
    T content;
};
template <class T>
ARC_CLASS(Box<T>, content);

struct Crate : Box<arc::ref<Person>> {};
struct Opaque;
} // namespace geometry
ARC_CLASS(geometry::Crate);

namespace {

START_TEST(classes_may_be_nested_abstract_templates_or_aggregates)
{
    auto square = arc::make<geometry::Square<int, arc::ref<Person>>>();
    square->extra = arc::make<Person>("Ann");
    arc::ref<const geometry::Shape> shape = std::move(square);
    ck_assert_int_eq(shape->area(), 11);
    ck_assert_str_eq(edges_of(shape.handle()), "style extra ");
    ck_assert(arc::make<geometry::Box<std::string>>("text")->content == "text");
    ck_assert(arc::make<const geometry::Box<int>>()->content == 0);

    auto crate = arc::make<geometry::Crate>();
    crate->content = arc::make<Person>("Bob");
    ck_assert_str_eq(edges_of(crate.handle()), "content ");
    ck_assert_str_eq(arc_type_of(crate.handle())->name, "geometry::Crate");

    auto opaque = arc::retain<geometry::Opaque>(crate.handle());
    arc::weak<geometry::Opaque> watcher = opaque;
    ck_assert(watcher.lock() == opaque && crate.use_count() == 3);
}
END_TEST

START_TEST(a_template_may_list_a_member_that_turns_out_plain)
{
    using Table = std::vector<std::pair<std::string, std::optional<const char *>>>;
    ck_assert_uint_eq(arc::make<geometry::Box<Table>>(Table(3))->content.size(), 3);
    ck_assert(!arc::type_of<geometry::Box<Table>>()->traverse);
}
END_TEST

} // namespace

// Not in the unnamed namespace, whose names the casts never compare.
template <class T>
struct Tagged : arc::object {};
template <class T>
ARC_CLASS(Tagged<T>);

arc::ref<void> tag_or_cast(const arc::ref<void> &made) {
    if (!made) {
        struct Local {};
        return arc::make<Tagged<Local>>();
    }
    struct Local {};
    return arc::dynamic_pointer_cast<Tagged<Local>>(made);
}

namespace {

START_TEST(a_cast_tells_apart_classes_of_one_name)
{ ck_assert(!tag_or_cast(tag_or_cast(nullptr))); }
END_TEST

START_TEST(a_copy_has_a_count_of_its_own)
{
    auto ann = arc::make<Person>("Ann");
    const arc::weak<Person> watcher = ann;
    auto twin = arc::make<Person>(*ann);
    ck_assert(twin.unique() && twin->name == "Ann");
    Person local("Local");
    *ann = local;
    local = *twin;
    ck_assert(ann.use_count() == 1 && watcher.lock()->name == "Local");
}
END_TEST

struct Nest : arc::object {
    Widget inner;
};
ARC_CLASS(Nest);

START_TEST(an_instance_that_was_not_made_gives_no_reference)
{
    Widget local;
    ck_assert(arc::weak(&local).expired());
    const char *text = "arc::make did not make";
    expect_fault([] { Widget().self(); }, ARC_FAULT_BAD_ARGUMENT, text);
    expect_fault([] { arc::make<Nest>()->inner.self(); }, ARC_FAULT_BAD_ARGUMENT, text);
    expect_fault([] { Widget(*arc::make<Widget>()).self(); }, ARC_FAULT_BAD_ARGUMENT, text);
}
END_TEST

struct Holder : arc::object {
    Holder(arc::ref<Person> person, const Widget & /*uncounted*/) : held(std::move(person)) {}
    arc::ref<Person> held;
};
ARC_CLASS(Holder, held);

template <class First>
struct Eager : First, Holder {
    static inline arc::weak<Eager> latest;
    static inline arc::ref<Eager> kept;
    friend ARC_CLASS(Eager, people);

    static arc::ref<Person> first(int fail_at) {
#ifdef __cpp_exceptions
        if (fail_at == 1)
            throw fail_at;
#endif
        return arc::make<Person>(std::to_string(fail_at));
    }

    explicit Eager(int fail_at) : Holder(first(fail_at), Widget()) {
        latest = arc::ref(this);
        kept = fail_at == 3 ? latest.lock() : nullptr;
        people.push_back(arc::make<Person>("Bob"));
#ifdef __cpp_exceptions
        if (fail_at)
            throw fail_at;
#endif
    }
    ~Eager() {
        journal += "~";
    }
    std::vector<arc::ref<Person>> people;
};

struct Nothing {};
struct Virtual {
    virtual void act() {}
};

// Twice, since a first allocation takes another path.
template <class T>
void construct_eagerly() {
    for (int round = 0; round < 2; round++) {
        journal.clear();
        auto eager = arc::make<T>(0);
        ck_assert(eager.use_count() == 1 && T::latest.lock() == eager && Tracer::live == 2);
        eager.reset();
#ifdef __cpp_exceptions
        for (int fail_at : {1, 2}) {
            int thrown = 0;
            try {
                arc::make<T>(fail_at);
            } catch (int at) {
                thrown = at;
            }
            ck_assert(thrown == fail_at && T::latest.expired() && Tracer::live == 0);
        }
#endif
        ck_assert_str_eq(journal.c_str(), "~");
    }
#ifdef __cpp_exceptions
    expect_fault(
        [] {
            try {
                arc::make<T>(3);
            } catch (int) {
            }
        },
        ARC_FAULT_RESURRECTION, "the constructor of Eager threw");
#endif
}

START_TEST(a_constructor_may_use_this_make_objects_and_throw)
{
    construct_eagerly<Eager<Nothing>>();
    construct_eagerly<Eager<Virtual>>();
}
END_TEST

template <class Base>
struct Pair final : Base {
    arc::ref<Pair> left;
    int number;
    arc::weak<Pair> up;
    arc::ref<void> more;
};
template <class Base>
ARC_CLASS(Pair<Base>, more, up, left);

struct Number : arc::object {
    long value;
};

// arc::make works out a header at compile time, for all births but a thread's first.
template <class T>
void expect_the_librarys_header() {
    auto first = arc::make<T>(), second = arc::make<T>();
    const arc_header *by_library = arc_impl_header(first.handle());
    const arc_header *by_headers = arc_impl_header(second.handle());
    ck_assert_uint_eq(by_headers->info, by_library->info);
    ck_assert_uint_eq(by_headers->count, by_library->count);
}

START_TEST(inline_births_match_the_librarys)
{
    expect_the_librarys_header<Pair<arc::object>>();
    expect_the_librarys_header<Number>();
    expect_the_librarys_header<Household>();
    expect_the_librarys_header<Local>();
    expect_the_librarys_header<Button>();
}
END_TEST

START_TEST(a_class_with_no_list_is_named_alike_by_every_compiler)
{
    auto made = arc::make<Unlisted>();
    made->next = arc::make<Widget>();
    ck_assert_str_eq(arc_type_of(made.handle())->name, "Unlisted");
    ck_assert_str_eq(edges_of(made.handle()), "next ");
    ck_assert(arc_is_a(made.handle(), arc::family_of<Widget>()));
}
END_TEST

struct Part : arc::object {
    Part();
    virtual ~Part() = default;
    bool was_whole;
};
struct Whole : Part {};
ARC_CLASS(Whole);
Part::Part() : was_whole(arc::dynamic_pointer_cast<Whole>(arc::ref(this))) {}

START_TEST(a_cast_in_a_bases_constructor_does_as_dynamic_cast_does)
{
    const arc::ref<Part> part = arc::make<Whole>();
    ck_assert(!part->was_whole && arc::dynamic_pointer_cast<Whole>(part));
}
END_TEST

struct Left : Named {};
struct Right : Named {};
struct Twice : arc::object, Left, Right {
    [[nodiscard]] std::string name() const override {
        return "Twice";
    }
};

START_TEST(an_interface_that_a_class_has_twice_is_a_fault)
{
    expect_fault(
        [] {
            const arc::ref<Left> left = arc::make<Twice>();
            const arc::ref<Right> right = arc::make<Twice>();
            const arc::ref<Named> both[] = {left, right};
        },
        ARC_FAULT_BAD_TYPE, "has one interface twice");
}
END_TEST

START_TEST(references_pass_to_and_from_c)
{
    auto cell = arc::adopt(arc_new(Cell));
    ck_assert(cell.get() == cell.handle() && arc::retain(cell.get()).use_count() == 2);
    arc_store_move(cell.get(), content, arc::make<Button>().detach());

    void *handle = arc_retain(cell->content);
    ck_assert(arc_type_of(handle) == arc::type_of<Button>());
    ck_assert(arc_is_a(handle, arc::family_of<Widget>()));
    ck_assert(!arc_is_a(handle, arc::family_of<Person>()));
    auto widget = arc::retain<Widget>(handle);
    ck_assert(widget->width == 7 && widget.use_count() == 3 && arc::retain(widget.get()) == widget);
    ck_assert(arc::retain<arc::object>(widget.get()) == widget);
    ck_assert(!arc::dynamic_pointer_cast<Widget>(arc::ref<void>(cell)));
    arc_release(handle);
    widget.reset();
    ck_assert_int_eq(Tracer::live, 1);
    cell.reset();
    ck_assert_int_eq(Tracer::live, 0);
}
END_TEST

} // namespace

SUITE("cxx classes", a_destructor_sees_its_members_which_then_go_in_reverse,
      a_reference_does_what_a_shared_ptr_does, bases_and_interfaces_lead_to_one_object,
      classes_may_be_nested_abstract_templates_or_aggregates, a_copy_has_a_count_of_its_own,
      a_moved_weak_reference_is_empty, a_template_may_list_a_member_that_turns_out_plain,
      a_cast_tells_apart_classes_of_one_name, an_instance_that_was_not_made_gives_no_reference,
      a_constructor_may_use_this_make_objects_and_throw, inline_births_match_the_librarys,
      a_class_with_no_list_is_named_alike_by_every_compiler,
      a_cast_in_a_bases_constructor_does_as_dynamic_cast_does,
      an_interface_that_a_class_has_twice_is_a_fault, references_pass_to_and_from_c)
