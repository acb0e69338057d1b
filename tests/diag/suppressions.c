/* The parser and the matching. What a suppression does to a report is tested end to end. */
#include "things.h"

#include "diag/analysis/suppress.h"

static arc_dbg_suppressions set;

static const char *parse_bytes(const char *text, size_t size, size_t bad) {
    arc_dbg_arena_free_all(&set.arena);
    set = (arc_dbg_suppressions){0};
    capture_stderr();
    size_t found = arc_dbg_suppressions_parse(&set, text, size, "known.supp", stderr);
    const char *said = captured_stderr();
    ck_assert_uint_eq(found, bad);
    return said;
}

static const char *parse(const char *text, size_t bad) {
    return parse_bytes(text, strlen(text), bad);
}

static bool suppresses(const char *kind, const char *signature) {
    for (size_t i = 0; i < set.entries.count; i++)
        if (arc_dbg_suppression_matches(&set.entries.items[i], kind, signature))
            return true;
    return false;
}

START_TEST(a_signature_with_brackets_matches_as_it_is)
{
    parse("cycle:Map.slots[].key,Map.slots[].value\n", 0);
    ck_assert(suppresses("cycle", "Map.slots[].key,Map.slots[].value"));
    ck_assert(!suppresses("cycle", "Map.slots[].key"));
}

START_TEST(a_glob_matches_a_whole_signature_of_its_own_kind)
{
    parse("cycle:A.b\noutstanding:Cache@*\n", 0);
    ck_assert(suppresses("cycle", "A.b") && suppresses("outstanding", "Cache@cache_new"));
    ck_assert(!suppresses("cycle", "A.b,B.a") && !suppresses("cycle", "AA.b"));
    ck_assert(!suppresses("outstanding", "A.b") && !suppresses("cycle", "Cache@cache_new"));
}

START_TEST(crlf_a_bom_blank_lines_stray_spaces_and_comments_work)
{
    parse("\xEF\xBB\xBF"
          "cycle:A.b\r\n\r\n# why\r\n \t cycle : B.c  # because\r\n   \r\nOutstanding:C@f",
          0);
    ck_assert_uint_eq(set.entries.count, 3);
    ck_assert(suppresses("cycle", "A.b") && suppresses("cycle", "B.c"));
    ck_assert(suppresses("outstanding", "C@f"));
    ck_assert_uint_eq(set.entries.items[2].line, 6);
}

START_TEST(a_bad_line_is_named_by_number_and_the_others_still_apply)
{
    const char *said = parse("# first\r\nleak:A.b\r\ncycle:\r\nA.b\r\ncycle:B.c\r\n", 3);
    ck_assert_contains(said, "known.supp:2: bad suppression line: expected cycle:GLOB");
    ck_assert_contains(said, "known.supp:3: bad suppression line: the glob after the colon");
    ck_assert_contains(said, "known.supp:4:");
    ck_assert(suppresses("cycle", "B.c"));
}

START_TEST(utf16_is_refused_by_name)
{
    const char *said = parse_bytes("\xFF\xFE"
                                   "c\0y\0",
                                   6, 1);
    ck_assert_contains(said, "must be UTF-8");
}

START_TEST(the_line_that_a_finding_prints_suppresses_it_and_no_other)
{
    static const char *const signatures[] = {"Vec<T*>.items[]", "a#b.c", "back\\slash.?", " A.b ",
                                             "ns::Type.line\nbreak"};
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        arc_dbg_arena arena = {0};
        parse(arc_dbg_suppression_for(&arena, "cycle", signatures[i]), 0);
        arc_dbg_arena_free_all(&arena);
        ck_assert_msg(suppresses("cycle", signatures[i]), "%s", signatures[i]);
        ck_assert(!suppresses("cycle", "Vec<T, U>.items[]") && !suppresses("cycle", "a"));
    }
}

SUITE("suppressions", a_signature_with_brackets_matches_as_it_is,
      a_glob_matches_a_whole_signature_of_its_own_kind,
      crlf_a_bom_blank_lines_stray_spaces_and_comments_work,
      a_bad_line_is_named_by_number_and_the_others_still_apply, utf16_is_refused_by_name,
      the_line_that_a_finding_prints_suppresses_it_and_no_other)
