// Knows nothing of fastclock. For each count that it reads, it logs that many lines and prints the
// ns that one took.
#include <chrono>
#include <iostream>

#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/spdlog.h>

int main() // NOLINT(bugprone-exception-escape)
{
    const auto logger = spdlog::basic_logger_st("orders", "/dev/null");

    for (long count; std::cin >> count;) {
        const auto start = std::chrono::steady_clock::now();
        for (long i = 0; i < count; i++)
            logger->info("order {} sent at {}", i, 1250);
        const std::chrono::duration<double, std::nano> took =
            std::chrono::steady_clock::now() - start;
        std::cout << took.count() / static_cast<double>(count) << std::endl;
    }
}
