// ww_matmul beside cuBLAS: speed on random shapes, then error against float64.
// usage: warpwise-matmul-bench [SEED]
#include "trial.cuh"

#include <random>
#include <vector>

struct Shape {
    int m, n, k, order;
};

constexpr size_t room = size_t{1} << 28;
static std::mt19937 generator;

// Uniform in the logarithm. Half of the sides are multiples of 8.
static int draw_side(int least, int most) {
    const int side = static_cast<int>(exp(std::uniform_real_distribution<>(log(least), log(most + 1))(generator)));
    return generator() % 2 && side > 8 ? side / 8 * 8 : side;
}

static int draw_order() { return generator() % 4; }

static void compare_speed(Trial &trial, const char *group, const std::vector<Shape> &shapes) {
    double log_sum = 0, worst = INFINITY;
    int close = 0;
    for (const Shape &shape : shapes) {
        trial.prepare(shape.m, shape.n, shape.k, shape.order, NORMAL);
        const auto ours = [&] { trial.run_ours(); };
        const auto peer = [&] { trial.run_peer(); };
        const double peer_time = microseconds(peer), our_time = microseconds(ours), ratio = peer_time / our_time;
        printf("%-6s %6d x %6d x %6d %c%c  %9.1f us %6.1f TFLOP/s  cuBLAS %9.1f us  %5.2fx  error %.2e  cuBLAS %.2e\n",
               group, shape.m, shape.n, shape.k, "NT"[shape.order % 2], "NT"[shape.order / 2], our_time,
               2e-6 * shape.m * shape.n * shape.k / our_time, peer_time, ratio, trial.error(ours), trial.error(peer));
        log_sum += log(ratio);
        worst = std::min(worst, ratio);
        close += ratio >= 0.95;
    }
    printf("%s: geometric mean %.2fx, worst %.2fx, %d of %zu at 0.95x or more\n", group, exp(log_sum / shapes.size()),
           worst, close, shapes.size());
}

static void compare_errors(Trial &trial) {
    const Shape shapes[] = {{2048, 2048, 256},   {2048, 2048, 1024}, {4096, 4096, 4096},
                            {2048, 2048, 65536}, {500, 1000, 256},   {256, 256, 4096},
                            {128, 128, 65536},   {16, 4096, 4096},   {1, 4096, 4096}};
    for (int inputs = 0; inputs < INPUT_KINDS; inputs++) {
        for (const Shape &shape : shapes) {
            trial.prepare(shape.m, shape.n, shape.k, 0, static_cast<Inputs>(inputs));
            const auto ours = [&] { trial.run_ours(); };
            const double our_error = trial.error(ours), peer_error = trial.error([&] { trial.run_peer(); });
            printf("%-17s %5d x %5d x %5d  error %.2e  cuBLAS %.2e  %5.2fx  %9.1f us\n", input_names[inputs], shape.m,
                   shape.n, shape.k, our_error, peer_error, our_error / peer_error, time_calls(ours, 2));
        }
    }
}

int main(int count, char **arguments) {
    generator.seed(count > 1 ? atoi(arguments[1]) : 1);
    Trial trial(room);
    std::vector<Shape> large = {{2048, 2048, 2048}, {4096, 4096, 4096}, {8192, 8192, 8192}},
                       small = {{500, 1000, 250}, {500, 250, 1000}}, skinny;
    while (large.size() < 24)
        large.push_back({draw_side(2048, 12000), draw_side(2048, 12000), draw_side(2048, 12000), draw_order()});
    while (small.size() < 40)
        small.push_back({draw_side(32, 2047), draw_side(32, 2047), draw_side(32, 2047), draw_order()});
    while (skinny.size() < 60) {
        int sides[] = {draw_side(1, 256), draw_side(16, 8192), draw_side(1024, 32000)};
        std::shuffle(sides, sides + 3, generator);
        skinny.push_back({sides[0], sides[1], sides[2], draw_order()});
    }
    compare_speed(trial, "large", large);
    compare_speed(trial, "small", small);
    compare_speed(trial, "skinny", skinny);
    compare_errors(trial);
    return 0;
}
