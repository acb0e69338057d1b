// The syntax tree, the cache, the long-lived heap and the strings.
#include "expressions.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace {

// A small array in the object is quicker than a vector's second block.
using Arguments = std::array<Ptr<Expr>, BENCH_MAX_ARGUMENTS>;

struct Call final : Expr {
    Call(Arguments &&values, uint32_t used)
        : Expr(Kind::call), count(used), arguments(std::move(values)) {}
    uint32_t count;
    Arguments arguments;
};
EDGES(Call, arguments);

Ptr<Expr> parse(uint64_t &random, unsigned depth) {
    uint32_t choice = bench_random(&random);
    if (depth == 0)
        return choice % 4 ? make<Atom>(Kind::variable, choice / 4 % BENCH_SYNTAX_VARIABLES)
                          : make<Atom>(Kind::number, choice);
    if (choice % 4) {
        Ptr<Expr> left = parse(random, depth - 1);
        return make<Binary>(std::move(left), choice, parse(random, depth - 1));
    }
    Arguments arguments;
    uint32_t count = 1 + choice / 4 % BENCH_MAX_ARGUMENTS;
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = parse(random, depth - 1);
    return make<Call>(std::move(arguments), count);
}

uint64_t apply(uint64_t left, uint64_t op, uint64_t right) {
    return left * 31 + (right ^ op);
}

Ptr<Expr> rewrite(const Expr &expr, uint64_t variable);

Ptr<Expr> rewrite_binary(const Binary &binary, uint64_t variable) {
    Ptr<Expr> left = rewrite(*binary.left, variable);
    Ptr<Expr> right = rewrite(*binary.right, variable);
    if (!left && !right)
        return nullptr;
    if (!left)
        left = binary.left;
    if (!right)
        right = binary.right;
    if (left->kind == Kind::number && right->kind == Kind::number)
        return make<Atom>(Kind::number, apply(value_of(*left), binary.op, value_of(*right)));
    return make<Binary>(std::move(left), binary.op, std::move(right));
}

Ptr<Expr> rewrite_call(const Call &call, uint64_t variable) {
    Arguments arguments;
    bool changed = false;
    for (uint32_t i = 0; i < call.count; i++) {
        arguments[i] = rewrite(*call.arguments[i], variable);
        changed |= arguments[i] != nullptr;
    }
    if (!changed)
        return nullptr;
    for (uint32_t i = 0; i < call.count; i++)
        if (!arguments[i])
            arguments[i] = call.arguments[i];
    return make<Call>(std::move(arguments), call.count);
}

Ptr<Expr> rewrite(const Expr &expr, uint64_t variable) {
    if (expr.kind == Kind::binary)
        return rewrite_binary(static_cast<const Binary &>(expr), variable);
    if (expr.kind == Kind::call)
        return rewrite_call(static_cast<const Call &>(expr), variable);
    if (expr.kind == Kind::variable && value_of(expr) == variable)
        return make<Atom>(Kind::number, variable + 100);
    return nullptr;
}

uint64_t evaluate(const Expr &expr) {
    if (expr.kind == Kind::binary) {
        const auto &binary = static_cast<const Binary &>(expr);
        return apply(evaluate(*binary.left), binary.op, evaluate(*binary.right));
    }
    if (expr.kind != Kind::call)
        return value_of(expr);
    const auto &call = static_cast<const Call &>(expr);
    uint64_t result = 0;
    for (uint32_t i = 0; i < call.count; i++)
        result = apply(result, 0, evaluate(*call.arguments[i]));
    return result;
}

uint64_t syntax(uint64_t n) {
    uint64_t random = 1;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Ptr<Expr> tree = parse(random, BENCH_SYNTAX_DEPTH);
        for (uint64_t variable = 0; variable < BENCH_SYNTAX_VARIABLES; variable++)
            if (Ptr<Expr> next = rewrite(*tree, variable))
                tree = std::move(next);
        sum += evaluate(*tree);
    }
    return sum;
}

Blob random_blob(uint64_t &random) {
    uint32_t length = 1 + bench_skewed(&random, 128);
    Blob blob = make_blob(length);
    uint64_t *words = words_of(blob);
    for (uint32_t i = 0; i < length; i++)
        words[i] = length + i;
    return blob;
}

uint64_t last_word(const Blob &blob) {
    const uint64_t *words = words_of(blob);
    return words[words[0] - 1];
}

uint64_t finalized_keys;

struct Entry final : Counted<Entry> {
    Entry(uint64_t name, Blob &&blob) : key(name), body(std::move(blob)) {}
    ~Entry() {
        finalized_keys += key;
    }
    uint64_t key;
    Blob body;
};
EDGES(Entry, body);

uint64_t lru(uint64_t n) {
    std::vector<Ptr<Entry>> cache(BENCH_LRU_SLOTS);
    std::vector<Ptr<Entry>> clients(BENCH_LRU_CLIENTS);
    uint64_t random = 2;
    uint64_t sum = 0;
    finalized_keys = 0;
    bench_lru_reset();
    for (uint64_t i = 0; i < n; i++) {
        uint32_t key = bench_skewed(&random, BENCH_LRU_KEYS);
        bool hit = false;
        Ptr<Entry> &slot = cache[bench_lru_find(key, &hit)];
        if (!hit)
            slot = make<Entry>(key, random_blob(random));
        sum += last_word(slot->body);
        clients[bench_skewed(&random, BENCH_LRU_CLIENTS)] = slot;
    }
    sum += 3 * finalized_keys;
    cache.clear();
    clients.clear();
    return sum + finalized_keys;
}

struct Record final : Counted<Record> {
    Record(Blob &&mine, uint64_t time, Blob theirs)
        : own(std::move(mine)), stamp(time), borrowed(std::move(theirs)) {}
    Blob own;
    uint64_t stamp;
    Blob borrowed;
};
EDGES(Record, own, borrowed);

uint64_t heap(uint64_t n) {
    std::vector<Ptr<Record>> records(BENCH_HEAP_SLOTS);
    uint64_t random = 3;
    uint64_t sum = 0;
    for (size_t i = 0; i < records.size(); i++) {
        Blob own = random_blob(random);
        records[i] = make<Record>(Blob(own), i, own);
    }
    bench_start();
    for (uint64_t i = 0; i < n; i++) {
        Ptr<Record> &slot = records[bench_skewed(&random, BENCH_HEAP_SLOTS)];
        const Record &other = *records[bench_random(&random) % BENCH_HEAP_SLOTS];
        sum += other.stamp + last_word(other.own);
        slot = make<Record>(random_blob(random), i, other.own);
    }
    bench_stop();
    for (const Ptr<Record> &record : records)
        sum += last_word(record->borrowed);
    return sum;
}

struct Text final : Counted<Text> {
    explicit Text(size_t capacity) {
        string.reserve(capacity);
    }
    std::string string;
};
EDGES(Text);

// A line starts in the string's own small buffer, which spares it a second block.
Ptr<Text> empty_text() {
    return make<Text>(0);
}

void append(Ptr<Text> &text, std::string_view bytes) {
    if (!is_unique(text)) {
        Ptr<Text> copy = make<Text>(2 * (text->string.size() + bytes.size()));
        copy->string += text->string;
        text = std::move(copy);
    }
    text->string += bytes;
}

uint64_t strings(uint64_t n) {
    const char *letters = "abcdefghijklmnopqrstuvwxyz012345";
    std::array<Ptr<Text>, BENCH_LINES_KEPT> kept;
    uint64_t random = 5;
    uint64_t sum = 0;
    for (Ptr<Text> &line : kept)
        line = empty_text();
    for (uint64_t i = 0; i < n; i++) {
        const Ptr<Text> &old = kept[bench_random(&random) % BENCH_LINES_KEPT];
        Ptr<Text> line = i % 8 == 0 && old->string.size() < BENCH_SHORT_LINE ? old : empty_text();
        for (uint32_t words = 1 + bench_skewed(&random, BENCH_LINE_WORDS); words > 0; words--) {
            uint32_t choice = bench_random(&random);
            append(line, {letters + choice % 16, 1 + choice / 16 % 16});
        }
        sum += line->string.size() + static_cast<uint8_t>(line->string[line->string.size() / 2]);
        kept[i % BENCH_LINES_KEPT] = std::move(line);
    }
    for (const Ptr<Text> &line : kept)
        sum += line->string.size();
    return sum;
}

} // namespace

void offer_realistic() {
    bench_offer("syntax", syntax);
    bench_offer("lru", lru);
    bench_offer("heap", heap);
    bench_offer("strings", strings);
}
