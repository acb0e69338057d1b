#include "things.h"

#include "diag/support/options.h"

static arc_dbg_options options;

static const char *parse(const char *text, size_t bad) {
    capture_stderr();
    size_t found = arc_dbg_options_parse(&options, text, stderr);
    const char *said = captured_stderr();
    ck_assert_uint_eq(found, bad);
    ck_assert_uint_eq(occurrences(said, "\n"), bad);
    return said;
}

START_TEST(no_options_give_the_defaults)
{
    parse(NULL, 0);
    ck_assert(options.format == ARC_FORMAT_TEXT && options.stack_depth == 8);
    ck_assert(!options.exitcode && !options.quiescent && !options.watch && !options.log_path[0]);
}

START_TEST(colons_and_spaces_separate_and_the_last_value_counts)
{
    parse(" format=dot::exitcode=255 \t stack_depth=0:quiescent=1\nformat=json history=A,B:", 0);
    ck_assert(options.format == ARC_FORMAT_JSON && options.exitcode == 255);
    ck_assert(options.stack_depth == 0 && options.quiescent == 1);
    ck_assert_str_eq(options.history, "A,B");
}

START_TEST(quotes_keep_separators_and_the_other_quote)
{
    parse("log_path=\"a b:it's\":suppressions='say \"x\"'", 0);
    ck_assert_str_eq(options.log_path, "a b:it's");
    ck_assert_str_eq(options.suppressions, "say \"x\"");
}

START_TEST(a_bad_option_is_named_once_and_the_others_still_apply)
{
    static const char *const cases[][2] = {
        {"colour=always", "\"colour=always\": unknown option; the options are format, color,"},
        {"format=xml", "must be text, json, dot, github, heapsnapshot or pprof"},
        {"exitcode=256", "from 0 to 255"},
        {"exitcode=-1", "from 0 to 255"},
        {"exitcode=4294967297", "from 0 to 255"},
        {"stack_depth=8x", "from 0 to 64"},
        {"quiescent", "from 0 to 1"},
        {"log_path=", "from 1 to 4095 bytes"},
        {"log_path='open", "quote is not closed"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[64];
        (void)snprintf(text, sizeof text, "watch=1:%s", cases[i][0]);
        const char *said = parse(text, 1);
        ck_assert_contains(said, cases[i][1]);
        ck_assert(options.watch && !options.exitcode && !options.log_path[0]);
    }
}

START_TEST(a_value_that_is_too_long_is_refused_and_not_cut)
{
    static char text[3 * ARC_DBG_MAX_VALUE] = "log_path=";
    memset(text + strlen(text), 'x', (size_t)2 * ARC_DBG_MAX_VALUE);
    parse(text, 1);
    ck_assert_str_eq(options.log_path, "");
}

SUITE("options", no_options_give_the_defaults, colons_and_spaces_separate_and_the_last_value_counts,
      quotes_keep_separators_and_the_other_quote,
      a_bad_option_is_named_once_and_the_others_still_apply,
      a_value_that_is_too_long_is_refused_and_not_cut)
