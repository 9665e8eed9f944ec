/* The native module. Each opener adds its part to the table on top of the stack. */
#ifndef CLEAVE_BIND_MODULE_H
#define CLEAVE_BIND_MODULE_H

#include <lua.h>

void open_runtime(lua_State *L);
void open_random(lua_State *L);
void open_scores(lua_State *L);
void open_kernel(lua_State *L);
void open_digest(lua_State *L);
void open_text(lua_State *L);
void open_matrix(lua_State *L);
void open_dataset(lua_State *L);
void open_transforms(lua_State *L);
void open_tfidf(lua_State *L);
void open_readers(lua_State *L);
void open_table_reader(lua_State *L); /* these two add methods to the source of open_readers() */
void open_arff_reader(lua_State *L);
void open_cells(lua_State *L);
void open_formats(lua_State *L);
void open_frame(lua_State *L);
void open_sql(lua_State *L);
void open_planes(lua_State *L);
void open_perceptron(lua_State *L);
void open_linear(lua_State *L);
void open_network(lua_State *L);
void open_svm(lua_State *L);
void open_files(lua_State *L);
void open_json(lua_State *L);
void open_storage(lua_State *L);
void open_model_text(lua_State *L);
void open_process(lua_State *L);
void open_sqlite(lua_State *L);

__attribute__((visibility("default"))) int luaopen_cleave_native(lua_State *L);

#endif
