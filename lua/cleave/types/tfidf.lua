---@meta

---@class cleave.native
---@field tfidf cleave.native.tfidf

--- The two that take texts give nil and a position in them, if that one is not UTF-8.
---@class cleave.native.tfidf
---@field fit fun(texts: string[], options: table): cleave.Matrix?, any, string[] The rows, idf and terms.
---@field lexicon fun(terms: string[]): userdata An index of the terms.
---@field transform fun(texts: string[], options: table, idf: cleave.Matrix, lexicon: userdata): cleave.Matrix?, integer
---@field max_ngram integer
