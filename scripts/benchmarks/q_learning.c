/* Q-learning with tabgym's rule, tie-breaking and PCG64 streams, so that the tables are equal. */
#include <stdint.h>

typedef unsigned __int128 u128;
typedef struct { u128 state, increment; } Rng;

static inline double uniform(Rng *rng) {
    const u128 multiplier = (u128)0x2360ED051FC65DA4ULL << 64 | 0x4385DF649FCCF645ULL;
    rng->state = rng->state * multiplier + rng->increment;
    uint64_t high = rng->state >> 64, mixed = high ^ (uint64_t)rng->state, turn = high >> 58;
    return (int64_t)((mixed >> turn | mixed << (-turn & 63)) >> 11) * 0x1p-53;
}

static inline int64_t pick(const double *running_sum, int64_t first, int64_t last, double u) {
    while (first < last) {
        int64_t middle = (first + last) >> 1;
        if (running_sum[middle] > u) last = middle; else first = middle + 1;
    }
    return first;
}

static inline double largest(const double *row, int64_t n) {
    double top = row[0];
    for (int64_t a = 1; a < n; a++) top = row[a] > top ? row[a] : top;
    return top;
}

static inline int64_t greedy(const double *row, int64_t n, Rng *rng) {
    double top = largest(row, n);
    int64_t ties = 0;
    for (int64_t a = 0; a < n; a++) ties += row[a] == top;
    int64_t skip = ties > 1 ? (int64_t)(uniform(rng) * ties) : 0;
    for (int64_t a = 0; a < n; a++)
        if (row[a] == top && skip-- == 0) return a;
    return 0;
}

void train(double *q, int64_t n_actions, int64_t steps, int64_t limit, const uint64_t *seeds,
           const uint32_t *first, const double *running_sum, const uint32_t *next_state,
           const double *reward, const uint8_t *terminated, const double *start_sum,
           int64_t n_states, double alpha, double gamma, double epsilon) {
    Rng agent = {(u128)seeds[0] << 64 | seeds[1], (u128)seeds[2] << 64 | seeds[3]};
    Rng world = {(u128)seeds[4] << 64 | seeds[5], (u128)seeds[6] << 64 | seeds[7]};
    int64_t s = pick(start_sum, 0, n_states - 1, uniform(&world)), t = 0;
    while (steps--) {
        int64_t a = uniform(&agent) < epsilon ? (int64_t)(uniform(&agent) * n_actions)
                                              : greedy(q + s * n_actions, n_actions, &agent);
        int64_t pair = s * n_actions + a;
        int64_t i = pick(running_sum, first[pair], first[pair + 1] - 1, uniform(&world));
        s = next_state[i];
        double target = reward[i];
        if (!terminated[i]) target += gamma * largest(q + s * n_actions, n_actions);
        q[pair] += alpha * (target - q[pair]);
        if (terminated[i] || ++t >= limit) {
            s = pick(start_sum, 0, n_states - 1, uniform(&world));
            t = 0;
        }
    }
}
