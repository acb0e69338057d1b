// Leaks through memory that no table describes. The argument chooses one.
#include <arcrt.hpp>

#include <any>
#include <cstdlib>
#include <functional>
#include <string_view>

#ifdef __cpp_impl_coroutine
#include <coroutine>
#endif

struct Task {
#ifdef __cpp_impl_coroutine
    struct promise_type {
        Task get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() noexcept {
            return {};
        }
        std::suspend_always final_suspend() noexcept {
            return {};
        }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<> frame;
#endif
};

struct Log : arc::object {};
ARC_CLASS(Log);

struct Session : arc::object {
    arc::ref<Session> child;
    arc::ref<Session> unlisted;
    Session *parent = nullptr;
    std::function<void()> on_close;
    std::any context;
    Task task;
};
ARC_CLASS(Session, child);

static Task serve([[maybe_unused]] arc::ref<Session> session) {
#ifdef __cpp_impl_coroutine
    co_return;
#else
    session.reset();
    std::abort();
#endif
}

[[gnu::noinline]] static void leak(std::string_view way) {
    auto session = arc::make<Session>();
    if (way == "function") {
        session->on_close = [session, log = arc::make<Log>()] {};
    } else if (way == "any") {
        session->context = session;
    } else if (way == "coroutine") {
        session->task = serve(session);
    } else if (way == "member") {
        session->child = arc::make<Session>();
        session->child->unlisted = session;
    } else if (way == "collected") {
        static arc_collector *volatile collector = arc_collector_new(0);
        arc_collector_add(collector, session.handle());
        session->child = session;
        session->on_close = [log = arc::make<Log>()] {};
    } else if (way == "plain") {
        session->child = arc::make<Session>();
        session->child->parent = session.get();
        session->on_close = [self = session.get(), log = arc::make<Log>()] {};
        new arc::ref<Session>(session);
    }
}

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++)
        leak(arguments[i]);
}
