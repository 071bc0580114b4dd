// The exchange of requests and answers with pertinent, and the values that a test keeps.
//
// A *definition* is a numbered piece of the binding's source: a call, a creation, a set-up or a
// tear-down. One generated function runs each test, so that the variables of the set-up are in
// scope for its calls. That function asks here for the definition of each next call, and answers
// the call with `reply`. Until then the call is the *current call*.
#pragma once

#include <typeinfo>

#include "wire.hpp"

namespace pertinent {

// A type of exception that the binding or the specification names.
struct Exception {
    // The name as the binding spells it.
    const char* name;
    // The name with its namespaces, as the compiler has found it.
    const char* full_name;
    // Whether the exception that is being handled has this type.
    bool (*is_current)();
};

// What the generated code provides.
struct Program {
    // Runs one test.
    void (*test)();
    std::vector<Exception> exceptions;
    // For each definition, how it takes its receiver and its parameters, as JSON.
    std::vector<const char*> passing;
};

// Answers requests until they end, then ends the process without waiting for the program's threads.
[[noreturn]] void serve(const Program& program);

constexpr int no_definition = -1;

// Waits for the next call of this test, and returns the number of its definition. Returns
// `no_definition` if the test has no more calls.
int next_definition();
// The handle of the current call's receiver, or of the object that the call creates.
const Json& handle();
// An argument of the current call.
const Json& argument(std::size_t position);
// The results by which the current call would say that it has refused.
const Json& sentinels();

// Answers the current call with a value, given as JSON.
void reply(const std::string& value = "null");
// Answers the current call with the exception that is being handled.
void reply_raised();
// Blames this set-up or tear-down for any exception that ends the test from here on.
void begin_statement(int definition);

// Stands for the result, where a parameter's position is expected.
constexpr int result_position = -1;

// Records the C++ type of a parameter or of the result, as JSON. The returned value only lets this
// initialise a variable.
bool note(int definition, int position, const std::string& native);

// A value that lasts until the test ends: an object of a bound class, a captured value such as a
// generated id, or something that an argument points into.
struct KeptValue {
    static constexpr int captured = -1;
    static constexpr int other = -2;

    // The number of the object's class, or one of the two constants above.
    int kind;
    void* value;
    // The address and the dynamic type identify an object. A captured value has only the type.
    const void* address;
    const std::type_info* type;
    // Null if the value is not the driver's to destroy.
    void (*destroy)(void*);
    // The number by which pertinent refers to the value.
    std::string handle;
};

// All that this test keeps, the oldest first.
const std::vector<KeptValue>& kept();
// Keeps a value, gives it a new handle if it has none, and returns its handle.
std::string keep(KeptValue value);
// The value of a kind that has a handle, or null.
const KeptValue* find(int kind, const Json& handle);
// Destroys all that this test keeps, the newest first.
void forget();

}  // namespace pertinent
