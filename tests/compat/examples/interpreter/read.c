/* Turns text into lists, symbols and integers. A comment runs from ; to the end of its line. */
#include "value.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_WORD = 63,
    DEEPEST_LIST = 200
};

static int next_token_start(FILE *file) {
    for (bool comment = false;;) {
        int c = getc(file);
        comment = c == ';' || (comment && c != '\n');
        if (c == EOF || (!comment && !isspace(c)))
            return c;
    }
}

static Value read_word(FILE *file, int c) {
    char word[LONGEST_WORD + 1] = "";
    size_t length = 0;
    for (; c != EOF && !isspace(c) && c != '(' && c != ')' && c != ';'; c = getc(file)) {
        if (length == LONGEST_WORD)
            fail("the word %s... is too long", word);
        word[length++] = (char)c;
    }
    ungetc(c, file);
    char *end = NULL;
    long number = strtol(word, &end, 10);
    if (end == word + length)
        return integer(number);
    Symbol *symbol = arc_new_flex(Symbol, name, length + 1);
    memcpy(symbol->name, word, length);
    return symbol;
}

static Value read_list(FILE *file, int depth) {
    if (depth > DEEPEST_LIST)
        fail("lists nest more than %d deep", DEEPEST_LIST);
    Value list = NULL;
    Value *end = &list;
    for (int c = next_token_start(file); c != (depth ? ')' : EOF); c = next_token_start(file)) {
        if (c == EOF || c == ')')
            fail(c == EOF ? "a ( is not closed" : "a ) closes nothing");
        Pair *pair = arc_new(Pair);
        pair->first = c == '(' ? read_list(file, depth + 1) : read_word(file, c);
        *end = pair;
        end = &pair->rest;
    }
    return list;
}

Value read_program(FILE *file) {
    Value program = read_list(file, 0);
    if (ferror(file))
        fail("the program cannot be read");
    return program;
}
