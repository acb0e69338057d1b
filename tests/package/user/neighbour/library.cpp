// A C++ library for a C program. It allocates in each way, throws, and cancels a thread.
#include <cstdlib>
#include <memory>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

extern "C" void library_run(void (*callback)());

namespace {
struct alignas(64) Wide {
    std::string text = std::string(100, 'x');
};
} // namespace

// Calls back twice, each time while a stack unwinds.
void library_run(void (*callback)()) {
    auto guard = [callback] {
        return std::shared_ptr<void>(nullptr, [callback](void *) { callback(); });
    };
    std::vector<std::unique_ptr<Wide>> many;
    while (many.size() < 1000)
        many.push_back(std::make_unique<Wide>());
    try {
        [[maybe_unused]] auto unwound = guard();
        throw std::runtime_error(many.back()->text);
    } catch (const std::runtime_error &error) {
        if (error.what() != many.front()->text)
            std::abort();
    }
    std::thread sleeper([guard] {
        [[maybe_unused]] auto unwound = guard();
        for (;;)
            pause();
    });
    pthread_cancel(sleeper.native_handle());
    sleeper.join();
}
