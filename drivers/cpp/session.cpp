// The driver's main loop, which session.hpp declares. The protocol is in docs/protocol.md.

#include "session.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <exception>
#include <iostream>
#include <map>

namespace pertinent {
namespace {

constexpr int protocol = 1;
// The first handle that the driver chooses. Those below it are for pertinent to choose.
constexpr std::size_t first_handle = 1U << 20U;

// All the state of the driver.
struct Session {
    std::FILE* requests = nullptr;
    std::FILE* answers = nullptr;
    const Program* program = nullptr;
    // The definitions, as the request `define` gave them.
    Json definitions;
    // The C++ types as JSON, by definition and then by the position of the parameter.
    std::map<int, std::map<int, std::string>> natives;
    // The calls that have no answer yet.
    std::deque<Json> pending;
    // Whether the pending calls belong to the next test.
    bool fresh = false;
    // The definition of the set-up or tear-down that was begun last.
    int statement = no_definition;
    std::vector<KeptValue> kept;
};

Session& session() {
    // The session is never destroyed, since the program's threads may still run after `exit`.
    static auto* const instance = new Session;
    return *instance;
}

// Moves the channel out of the program's reach. The program then reads nothing, and all that it
// prints goes to standard error. The priority makes this run before the program's static objects
// are made.
__attribute__((constructor(101))) void take_channel() {
    session().requests = fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "r");
    session().answers = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");

    if (session().requests == nullptr || session().answers == nullptr ||
        std::freopen("/dev/null", "r", stdin) == nullptr ||
        dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
        std::perror("the driver cannot move its channel");
        std::_Exit(1);
    }
}

// Writes an answer, and ends the process if pertinent is gone.
void send(const std::string& line) {
    if (std::fputs((line + '\n').c_str(), session().answers) < 0 ||
        std::fflush(session().answers) != 0) {
        std::_Exit(0);
    }
}

// Reads the next request. Returns false when there are no more.
bool receive(Json& request) {
    if (session().requests == nullptr) {
        return false;
    }

    char* line = nullptr;
    std::size_t capacity = 0;
    const auto length = getline(&line, &capacity, session().requests);
    if (length > 0) {
        request = Json::parse({line, static_cast<std::size_t>(length)});
    }
    std::free(line);
    return length > 0;
}

// The C++ types of one definition's parameters and result, as JSON.
std::string natives_of(int definition, const char* passing) {
    std::string result = "null";
    std::vector<std::string> parameters;
    for (const auto& [position, native] : session().natives[definition]) {
        if (position == result_position) {
            result = native;
        } else {
            // No type is noted for a parameter that is an object, or that the source leaves out.
            parameters.resize(static_cast<std::size_t>(position), "null");
            parameters.push_back(native);
        }
    }
    return "{\"parameters\":" + array(parameters) + ",\"result\":" + result +
           ",\"passing\":" + passing + '}';
}

// The answer to `define`. It never has problems, since the definitions have been compiled already.
std::string define_answer() {
    const Program& program = *session().program;

    std::vector<std::string> natives;
    natives.reserve(program.passing.size());
    for (std::size_t definition = 0; definition < program.passing.size(); ++definition) {
        natives.push_back(natives_of(static_cast<int>(definition), program.passing[definition]));
    }

    std::vector<std::string> names;
    names.reserve(program.exceptions.size());
    for (const Exception& exception : program.exceptions) {
        names.push_back(in_quotes(exception.full_name));
    }
    return R"({"problems":[],"natives":)" + array(natives) + ",\"exceptions\":" + array(names) +
           '}';
}

// From now on, what the program prints is written at once, so that a crash loses none of it.
void stop_buffering() {
    static_cast<void>(std::setvbuf(stdout, nullptr, _IONBF, 0));
    std::cout << std::unitbuf;
    std::clog << std::unitbuf;
}

void flush_output() {
    std::cout.flush();
    std::clog.flush();
    static_cast<void>(std::fflush(stdout));
}

// Takes the calls of a `run` request as the pending ones.
void queue_calls(const Json& request) {
    if (request.get("fresh").is("true")) {
        session().fresh = true;
    }
    if (request.get("watch").is("true")) {
        stop_buffering();
    }
    const std::vector<Json>& calls = request.get("calls").items;
    session().pending.assign(calls.begin(), calls.end());
}

void handle_request(const Json& request) {
    const std::string& kind = request.get("request").text;
    if (kind == "run") {
        queue_calls(request);
    } else if (kind == "hello") {
        send("{\"protocol\":" + std::to_string(protocol) +
             R"(,"capabilities":["objects","captured"]})");
    } else if (kind == "import") {
        send("{}");
    } else if (kind == "define") {
        session().definitions = request.get("definitions");
        flush_output();
        send(define_answer());
    } else {
        send("{\"error\":" + in_quotes("the driver has no request `" + kind + '`') + '}');
    }
}

// Answers other requests until there is a call to make. Returns false if the requests end first.
bool await_call() {
    Json request;
    while (session().pending.empty() && receive(request)) {
        handle_request(request);
    }
    return !session().pending.empty();
}

// Sends the answer to the current call, which is then done.
void answer(const std::string& line) {
    session().pending.pop_front();
    send(line);
}

// The name of the type of the exception that is being handled.
std::string current_type() {
    const std::type_info* type = abi::__cxa_current_exception_type();
    if (type == nullptr) {
        return "an exception";
    }

    char* demangled = abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr);
    std::string name = demangled == nullptr ? "an exception" : demangled;
    std::free(demangled);
    return name;
}

// The answer for the exception that is being handled.
std::string raised() {
    std::string message;
    try {
        throw;
    } catch (const EarlyAnswer& early) {
        return early.line;
    } catch (const std::exception& exception) {
        message = exception.what();
    } catch (const char* text) {
        message = text;
    } catch (const std::string& text) {
        message = text;
    } catch (...) {
        message = "";
    }

    std::vector<std::string> matches;
    for (const Exception& exception : session().program->exceptions) {
        if (exception.is_current()) {
            matches.push_back(in_quotes(exception.name));
        }
    }
    return R"({"raised":{"type":)" + in_quotes(current_type()) +
           ",\"message\":" + in_quotes(message) + ",\"matches\":" + array(matches) + "}}";
}

// Runs one test, and answers each of its calls.
void run_test(const Program& program) {
    std::string failure;
    try {
        program.test();
    } catch (...) {
        failure = raised();
    }

    // Calls are left over only if a set-up or tear-down has thrown. Its answer ends the run.
    for (int definition = next_definition(); definition != no_definition;
         definition = next_definition()) {
        const bool has_thrown = definition == session().statement && !failure.empty();
        answer(has_thrown ? failure : "{\"value\":null}");
    }
}

}  // namespace

void serve(const Program& program) {
    session().program = &program;
    while (await_call()) {
        session().fresh = false;
        run_test(program);
    }

    static_cast<void>(std::fflush(nullptr));
    std::_Exit(0);
}

// A call comes as `[definition, handle, [arguments]]`.
int next_definition() {
    if (!await_call() || session().fresh) {
        return no_definition;
    }
    return std::stoi(session().pending.front().at(0).text);
}

const Json& handle() { return session().pending.front().at(1); }

const Json& argument(std::size_t position) { return session().pending.front().at(2).at(position); }

const Json& sentinels() {
    return session().definitions.at(static_cast<std::size_t>(next_definition())).get("sentinels");
}

void reply(const std::string& value) { answer("{\"value\":" + value + '}'); }

void reply_raised() { answer(raised()); }

void begin_statement(int definition) { session().statement = definition; }

bool note(int definition, int position, const std::string& native) {
    return session().natives[definition].emplace(position, native).second;
}

const std::vector<KeptValue>& kept() { return session().kept; }

std::string keep(KeptValue value) {
    if (value.handle.empty()) {
        value.handle = std::to_string(first_handle + kept().size());
    }
    return session().kept.emplace_back(std::move(value)).handle;
}

const KeptValue* find(int kind, const Json& handle) {
    for (const KeptValue& value : kept()) {
        if (value.kind == kind && value.handle == handle.text) {
            return &value;
        }
    }
    return nullptr;
}

void forget() {
    while (!kept().empty()) {
        const KeptValue& newest = kept().back();
        if (newest.destroy != nullptr) {
            newest.destroy(newest.value);
        }
        session().kept.pop_back();
    }
}

}  // namespace pertinent
