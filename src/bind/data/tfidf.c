/* The loops behind cleave.tfidf. Both functions take a list of texts, and give nil and a position
 * in it if that text is not UTF-8. */
#include "data/text/tfidf.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"

/* The memory of one call, or a fitted vocabulary, which has only the dictionary. */
typedef struct Lexicon {
    Dictionary dictionary;
    Corpus corpus;
    List chosen;
} Lexicon;

static void release(void *self)
{
    Lexicon *lexicon = self;
    dictionary_release(&lexicon->dictionary);
    corpus_release(&lexicon->corpus);
    list_release(&lexicon->chosen);
}

static const ObjectType LEXICON_TYPE = {"cleave.Lexicon", sizeof(Lexicon), release};

static _Noreturn void refuse_state(lua_State *L)
{
    raise_error(L, "this transform's vocabulary is damaged; fit it again");
}

/* Pushes views of the strings in the list at `index`, which keeps them alive. */
static const Span *check_texts(lua_State *L, int index, size_t *count)
{
    if (!lua_istable(L, index))
        refuse_state(L);
    *count = lua_rawlen(L, index);
    Span *texts = push_scratch(L, *count, sizeof *texts);
    for (size_t i = 0; i < *count; i++) {
        if (lua_rawgeti(L, index, (lua_Integer)i + 1) != LUA_TSTRING)
            refuse_state(L);
        size_t length = 0;
        const char *text = lua_tolstring(L, -1, &length);
        texts[i] = (Span){text, text + length};
        lua_pop(L, 1);
    }
    return texts;
}

static size_t field_count_or(lua_State *L, int table, const char *name, size_t fallback)
{
    bool absent = lua_getfield(L, table, name) == LUA_TNIL;
    lua_pop(L, 1);
    return absent ? fallback : field_count(L, table, name);
}

static Coding check_coding(lua_State *L, int options)
{
    luaL_checktype(L, options, LUA_TTABLE);
    Coding coding = {
        .rule = {field_count(L, options, "ngrams"), field_flag(L, options, "characters")},
        .buckets = field_count_or(L, options, "hash", 0),
    };
    if (coding.rule.ngrams < 1 || coding.rule.ngrams > MAX_NGRAM ||
        coding.buckets > MATRIX_MAX_SIDE)
        refuse_state(L);
    return coding;
}

/* Reads the texts of argument 1. If one is not UTF-8, it pushes the two results that say so. */
static bool read_texts(lua_State *L, Corpus *corpus, const Coding *coding)
{
    size_t count = 0;
    const Span *texts = check_texts(L, 1, &count);
    Status status = corpus_read(corpus, texts, count, coding);
    if (status == STATUS_INVALID) {
        lua_pushnil(L);
        lua_pushinteger(L, (lua_Integer)corpus->texts + 1);
        return false;
    }
    check_status(L, status, NULL);
    return true;
}

static Lexicon *push_workspace(lua_State *L)
{
    Lexicon *work = object_new(L, &LEXICON_TYPE);
    lua_toclose(L, -1);
    return work;
}

/* The terms lie scattered in the dictionary, so each is fetched some turns before its own. */
static void push_chosen(lua_State *L, const Lexicon *work)
{
    enum { LOOK_AHEAD = 8 };
    const uint32_t *codes = work->chosen.items;
    size_t count = work->chosen.count;
    Span *terms = push_scratch(L, count, sizeof *terms);
    for (size_t k = 0; k < count; k++)
        terms[k] = dictionary_text(&work->dictionary, codes[k]);
    lua_createtable(L, (int)count, 0);
    for (size_t k = 0; k < count; k++) {
        if (k + LOOK_AHEAD < count)
            __builtin_prefetch(terms[k + LOOK_AHEAD].begin);
        lua_pushlstring(L, terms[k].begin, span_length(terms[k]));
        lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
    lua_remove(L, -2);
}

/* (texts, options) -> the texts' rows, idf, terms */
static int tfidf_fit(lua_State *L)
{
    Coding coding = check_coding(L, 2);
    TermLimits limits = {field_count(L, 2, "min_rows"),
                         field_count_or(L, 2, "max_features", MATRIX_MAX_SIDE)};
    bool sublinear = field_flag(L, 2, "sublinear");
    Lexicon *work = push_workspace(L);
    coding.dictionary = &work->dictionary;
    coding.learn = true;
    if (!read_texts(L, &work->corpus, &coding))
        return 2;
    Matrix *rows = push_empty_matrix(L), *idf = push_empty_matrix(L);
    finish_matrix(L, idf, tfidf_learn(idf, &work->chosen, &work->corpus, &coding, limits));
    finish_matrix(L, rows, tfidf_weigh(rows, &work->corpus, idf, sublinear));
    push_chosen(L, work);
    return 3;
}

/* (terms) -> lexicon */
static int tfidf_lexicon(lua_State *L)
{
    size_t count = 0;
    const Span *terms = check_texts(L, 1, &count);
    Lexicon *lexicon = object_new(L, &LEXICON_TYPE);
    for (size_t k = 0; k < count; k++) {
        uint32_t code = dictionary_add(&lexicon->dictionary, terms[k]);
        check_status(L, code ? STATUS_OK : STATUS_NO_MEMORY, NULL);
        if (code != k + 1)
            refuse_state(L);
    }
    return 1;
}

/* (texts, options, idf, lexicon) -> rows */
static int tfidf_transform(lua_State *L)
{
    Coding coding = check_coding(L, 2);
    bool sublinear = field_flag(L, 2, "sublinear");
    const Matrix *idf = check_matrix(L, 3);
    coding.dictionary = &((Lexicon *)object_check(L, 4, &LEXICON_TYPE))->dictionary;
    if (matrix_is_sparse(idf) || idf->cols != 1 || idf->rows != coding_count(&coding))
        refuse_state(L);
    Lexicon *work = push_workspace(L);
    if (!read_texts(L, &work->corpus, &coding))
        return 2;
    Matrix *rows = push_empty_matrix(L);
    finish_matrix(L, rows, tfidf_weigh(rows, &work->corpus, idf, sublinear));
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"fit", tfidf_fit},
    {"lexicon", tfidf_lexicon},
    {"transform", tfidf_transform},
    {NULL, NULL},
};

void open_tfidf(lua_State *L)
{
    object_define(L, &LEXICON_TYPE, NULL, NULL);
    lua_pop(L, 1);
    luaL_newlib(L, FUNCTIONS);
    set_integer(L, "max_ngram", MAX_NGRAM);
    lua_setfield(L, -2, "tfidf");
}
