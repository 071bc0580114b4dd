// The exchange of requests and answers. One generated function runs each test, and asks here for
// its calls.
#pragma once

#include <typeinfo>

#include "wire.hpp"

namespace pertinent {

struct Exception {
    // As the binding spells it, and as the compiler has found it.
    const char* name;
    const char* full_name;
    // Is the exception that is being handled one of these?
    bool (*is_current)();
};

struct Program {
    void (*test)();
    std::vector<Exception> exceptions;
    // For each definition, as JSON.
    std::vector<const char*> passing;
};

// Answers requests until they end, then ends the process without waiting for the program's threads.
[[noreturn]] void serve(const Program& program);

constexpr int no_definition = -1;

// The definition of the next call of this test, which is in hand until it is answered.
int next_definition();
const Json& handle();
const Json& argument(std::size_t position);
const Json& sentinels();

void reply(const std::string& value = "null");
// Answers with the exception that is being handled.
void reply_raised();
// Puts an exception from here on down to this set-up or tear-down.
void begin_statement(int definition);

constexpr int result_position = -1;

// Records the native of a parameter or of the result.
bool note(int definition, int position, const std::string& native);

// An object of a class, a captured value, or something that an argument points into.
struct Kept {
    static constexpr int captured = -1;
    static constexpr int other = -2;

    int kind;
    void* value;
    // What makes an object the one that it is. Of a captured value, only the type.
    const void* address;
    const std::type_info* type;
    // Null if the program owns it.
    void (*destroy)(void*);
    std::string handle;
};

// All that this test keeps, the oldest first.
const std::vector<Kept>& kept();
// Gives it a new handle if it has none, and returns its handle.
std::string keep(Kept item);
// Null if there is none of this kind.
const Kept* find(int kind, const Json& handle);
// Destroys all, the newest first.
void forget();

}  // namespace pertinent
