#include "data/text/terms.h"

#include "base/sizes.h"

#include <stdlib.h>
#include <utf8proc.h>

typedef enum CharacterClass {
    CLASS_SPACE,
    CLASS_PUNCTUATION,
    CLASS_LETTER,
    CLASS_MARK,
    CLASS_UNSPACED, /* a letter of a script without spaces between words */
} CharacterClass;

typedef struct Unit {
    size_t begin, end; /* in Terms.bytes */
    bool unspaced;
} Unit;

/* The state of a pass over one text. */
typedef struct Cutter {
    Terms *terms;
    bool characters;
    Unit unit;    /* the one in progress, if `width` is not 0 */
    size_t width; /* of that unit: a wide character, such as a Korean syllable, counts 2 */
    bool parted;  /* whether anything has been skipped since the last unit */
    bool no_memory;
} Cutter;

enum { NARROWEST_WORD = 2, MAX_UTF8_BYTES = 4 };

static bool is_unspaced(int32_t code)
{
    static const int32_t BLOCKS[][2] = {
        {0x0E00, 0x0EFF},   /* Thai, Lao */
        {0x1000, 0x109F},   /* Myanmar */
        {0x1780, 0x17FF},   /* Khmer */
        {0x3005, 0x312F},   /* iteration marks, Hiragana, Katakana, Bopomofo */
        {0x31F0, 0x9FFF},   /* more Katakana, Han */
        {0xF900, 0xFAFF},   /* Han */
        {0x20000, 0x3FFFF}, /* Han */
    };
    for (size_t k = 0; k < COUNT_OF(BLOCKS) && code >= BLOCKS[k][0]; k++)
        if (code <= BLOCKS[k][1])
            return true;
    return false;
}

/* Of a folded character. */
static inline CharacterClass class_of(int32_t code)
{
    if ((code >= 'a' && code <= 'z') || (code >= '0' && code <= '9') || code == '_')
        return CLASS_LETTER;
    if (code < 0x80)
        return code <= ' ' ? CLASS_SPACE : CLASS_PUNCTUATION;
    utf8proc_category_t category = utf8proc_category(code);
    if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME)
        return CLASS_MARK;
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO)
        return is_unspaced(code) ? CLASS_UNSPACED : CLASS_LETTER;
    bool blank = category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC;
    return blank ? CLASS_SPACE : CLASS_PUNCTUATION;
}

static inline void write_character(Cutter *cutter, int32_t code)
{
    List *bytes = &cutter->terms->bytes;
    utf8proc_uint8_t *room = list_extend(bytes, MAX_UTF8_BYTES, 1);
    if (!room) {
        cutter->no_memory = true;
        return;
    }
    *room = (utf8proc_uint8_t)code;
    bytes->count -= MAX_UTF8_BYTES - (code < 0x80 ? 1 : (size_t)utf8proc_encode_char(code, room));
}

static void end_unit(Cutter *cutter)
{
    Terms *terms = cutter->terms;
    if (cutter->width == 0)
        return;
    if (cutter->width >= NARROWEST_WORD || cutter->unit.unspaced || cutter->characters) {
        cutter->unit.end = terms->bytes.count;
        Unit *unit = list_extend(&terms->units, 1, sizeof *unit);
        if (unit)
            *unit = cutter->unit;
        cutter->no_memory |= !unit;
    } else {
        const Unit *units = terms->units.items;
        terms->bytes.count = terms->units.count ? units[terms->units.count - 1].end : 0;
        cutter->parted = true;
    }
    cutter->width = 0;
}

static void begin_unit(Cutter *cutter, bool unspaced)
{
    end_unit(cutter);
    if (cutter->parted)
        write_character(cutter, ' ');
    cutter->parted = false;
    cutter->unit = (Unit){.begin = cutter->terms->bytes.count, .unspaced = unspaced};
}

static inline void extend_unit(Cutter *cutter, int32_t code)
{
    write_character(cutter, code);
    cutter->width += code >= 0x80 && utf8proc_charwidth(code) == 2 ? 2 : 1;
}

static void take_as_unit(Cutter *cutter, int32_t code)
{
    const List *bytes = &cutter->terms->bytes;
    bool space = class_of(code) == CLASS_SPACE;
    if (space && bytes->count > 0 && ((const char *)bytes->items)[bytes->count - 1] == ' ')
        return;
    begin_unit(cutter, false);
    extend_unit(cutter, space ? ' ' : code);
}

static inline void take(Cutter *cutter, int32_t code)
{
    CharacterClass kind = class_of(code);
    bool inside = cutter->width > 0;
    if (cutter->characters) {
        take_as_unit(cutter, code);
    } else if (inside && (kind == CLASS_MARK || (kind == CLASS_LETTER && !cutter->unit.unspaced))) {
        extend_unit(cutter, code);
    } else if (kind == CLASS_LETTER || kind == CLASS_UNSPACED) {
        begin_unit(cutter, kind == CLASS_UNSPACED);
        extend_unit(cutter, code);
    } else {
        end_unit(cutter);
        cutter->parted = true;
    }
}

/* Folds one grapheme, a character with all that combines with it. Gives its bytes, or 0 if it is
 * not UTF-8. Ordering marks takes quadratic time, so an endless run of them goes in pieces. */
static size_t take_grapheme(Cutter *cutter, Span rest)
{
    enum { MAX_CHARACTERS = 32, MAX_EXPANSION = 18 }; /* U+FDFA folds to 18 characters */
    const utf8proc_option_t FOLDING =
        UTF8PROC_STABLE | UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    const utf8proc_uint8_t *text = (const utf8proc_uint8_t *)rest.begin;
    utf8proc_ssize_t left = (utf8proc_ssize_t)span_length(rest), bytes = 0;
    for (int32_t count = 0, previous = 0, code = 0; count < MAX_CHARACTERS && bytes < left;
         count++) {
        utf8proc_ssize_t more = utf8proc_iterate(text + bytes, left - bytes, &code);
        if (more < 0)
            return 0;
        if (count > 0 && utf8proc_grapheme_break(previous, code))
            break;
        bytes += more;
        previous = code;
    }
    int32_t codes[MAX_CHARACTERS * MAX_EXPANSION];
    utf8proc_ssize_t count = utf8proc_decompose(text, bytes, codes, COUNT_OF(codes), FOLDING);
    count = utf8proc_normalize_utf32(codes, count, FOLDING);
    for (utf8proc_ssize_t k = 0; k < count; k++)
        take(cutter, codes[k]);
    return (size_t)bytes;
}

static inline bool is_ascii(char c) { return (unsigned char)c < 0x80; }

static Status find_units(Terms *terms, Span text, bool characters)
{
    Cutter cutter = {.terms = terms, .characters = characters};
    for (const char *at = text.begin; at < text.end;) {
        if (is_ascii(*at) && (at + 1 == text.end || is_ascii(at[1]))) {
            take(&cutter, *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
            at++;
            continue;
        }
        size_t bytes = take_grapheme(&cutter, (Span){at, text.end});
        if (bytes == 0)
            return STATUS_INVALID;
        at += bytes;
    }
    end_unit(&cutter);
    return cutter.no_memory ? STATUS_NO_MEMORY : STATUS_OK;
}

Status terms_cut(Terms *terms, Span text, TermRule rule)
{
    terms->spans.count = terms->bytes.count = terms->units.count = 0;
    Status status = find_units(terms, text, rule.characters);
    const Unit *units = terms->units.items;
    const char *bytes = terms->bytes.items;
    for (size_t first = 0; status == STATUS_OK && first < terms->units.count; first++) {
        const Unit *unit = units + first;
        size_t left = terms->units.count - first;
        bool pair =
            left > 1 && unit[0].unspaced && unit[1].unspaced && unit[0].end == unit[1].begin;
        size_t count = size_min(left, size_max(rule.ngrams, pair ? 2 : 1));
        Span *spans = list_extend(&terms->spans, count, sizeof *spans);
        if (!spans)
            return STATUS_NO_MEMORY;
        for (size_t k = 0; k < count; k++)
            spans[k] = (Span){bytes + unit->begin, bytes + unit[k].end};
    }
    return status;
}

void terms_release(Terms *terms)
{
    list_release(&terms->spans);
    list_release(&terms->bytes);
    list_release(&terms->units);
}
