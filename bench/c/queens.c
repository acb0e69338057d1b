/* Every way to place the queens, by backtracking over immutable lists. A board is the list of the
 * columns chosen so far, and shares its tail with the boards beside it. */
#include "model.h"

static Cons *share(Cons *list) {
    return list ? retain(list) : NULL;
}

static bool is_safe(int64_t column, const Cons *board) {
    for (int64_t distance = 1; board; board = board->tail, distance++) {
        if (board->head == column + distance || board->head == column - distance)
            return false;
    }
    return true;
}

/* Copies the list as far as `cell`, and shares what follows that cell. */
static Cons *without(const Cons *list, const Cons *cell) {
    return list == cell ? share(cell->tail) : cons_new(list->head, without(list->tail, cell));
}

/* Adds to `found` each full board that extends `board` with the columns in `unused`. */
/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot follow the malloc model's counts */
static void search(Cons *board, const Cons *unused, Boards **found) {
    if (!unused)
        *found = boards_new(share(board), *found);
    for (const Cons *cell = unused; cell; cell = cell->tail) {
        if (!is_safe(cell->head, board))
            continue;
        Cons *longer = cons_new(cell->head, share(board));
        Cons *rest = without(unused, cell);
        search(longer, rest, found);
        if (rest)
            release(rest);
        release(longer);
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static uint64_t queens(uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Cons *columns = NULL;
        for (int64_t column = 0; column < BENCH_QUEENS; column++)
            columns = cons_new(column, columns);
        Boards *found = NULL;
        search(NULL, columns, &found);
        for (const Boards *each = found; each; each = each->tail) {
            for (const Cons *cell = each->head; cell; cell = cell->tail)
                sum = sum * 31 + (uint64_t)cell->head;
        }
        if (found)
            release(found);
        release(columns);
    }
    return sum;
}

void offer_queens(void) {
    bench_offer("queens", queens);
}
