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
constexpr std::size_t first_handle = 1U << 20U;

struct Session {
    std::FILE* requests = nullptr;
    std::FILE* answers = nullptr;
    const Program* program = nullptr;
    Json definitions;
    std::map<int, std::map<int, std::string>> natives;
    // The calls that have no answer yet.
    std::deque<Json> pending;
    // They belong to the next test.
    bool fresh = false;
    int statement = no_definition;
    std::vector<Kept> kept;
};

Session& session() {
    // It outlives a call of `exit`, after which the program's threads may still run.
    static auto* const only = new Session;
    return *only;
}

// Moves the channel out of the program's reach before its static objects are made. The program
// reads nothing, and all that it prints is standard error.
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

void send(const std::string& line) {
    if (std::fputs((line + '\n').c_str(), session().answers) < 0 ||
        std::fflush(session().answers) != 0) {
        std::_Exit(0);
    }
}

bool receive(Json& request) {
    char* line = nullptr;
    std::size_t room = 0;
    std::FILE* const requests = session().requests;
    const auto length = requests == nullptr ? -1 : getline(&line, &room, requests);
    if (length > 0) {
        request = Json::parse({line, static_cast<std::size_t>(length)});
    }
    std::free(line);
    return length > 0;
}

std::string defined() {
    const Program& program = *session().program;
    std::vector<std::string> natives;
    for (const char* passing : program.passing) {
        std::string result = "null";
        std::vector<std::string> parameters;
        for (const auto& [position, native] : session().natives[static_cast<int>(natives.size())]) {
            if (position == result_position) {
                result = native;
            } else {
                parameters.resize(static_cast<std::size_t>(position), "null");
                parameters.push_back(native);
            }
        }
        natives.push_back("{\"parameters\":" + array(parameters) + ",\"result\":" + result +
                          ",\"passing\":" + passing + '}');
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

// Answers other requests until there is a call to make. False if they end first.
bool await_call() {
    Json request;
    while (session().pending.empty() && receive(request)) {
        const std::string& kind = request.get("request").text;
        if (kind == "run") {
            session().fresh = session().fresh || request.get("fresh").is("true");
            if (request.get("watch").is("true")) {
                stop_buffering();
            }
            session().pending.assign(request.get("calls").items.begin(),
                                     request.get("calls").items.end());
        } else if (kind == "hello") {
            send("{\"protocol\":" + std::to_string(protocol) +
                 R"(,"capabilities":["objects","captured"]})");
        } else if (kind == "define") {
            session().definitions = request.get("definitions");
            flush_output();
            send(defined());
        } else {
            send(kind == "import"
                     ? "{}"
                     : "{\"error\":" + in_quotes("the driver has no request `" + kind + '`') + '}');
        }
    }
    return !session().pending.empty();
}

void answer(const std::string& line) {
    session().pending.pop_front();
    send(line);
}

std::string current_type() {
    const std::type_info* type = abi::__cxa_current_exception_type();
    char* demangled =
        type == nullptr ? nullptr : abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr);
    std::string name = demangled == nullptr ? "an exception" : demangled;
    std::free(demangled);
    return name;
}

// The answer for the exception that is being handled.
std::string raised() {
    std::string message;
    try {
        throw;
    } catch (const Answer& own) {
        return own.line;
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

}  // namespace

void serve(const Program& program) {
    session().program = &program;
    while (await_call()) {
        session().fresh = false;
        std::string failure;
        try {
            program.test();
        } catch (...) {
            failure = raised();
        }
        // Only a statement that has thrown leaves calls over, and its answer ends the run.
        for (int definition = next_definition(); definition != no_definition;
             definition = next_definition()) {
            answer(definition == session().statement && !failure.empty() ? failure
                                                                         : "{\"value\":null}");
        }
    }
    static_cast<void>(std::fflush(nullptr));
    std::_Exit(0);
}

int next_definition() {
    return await_call() && !session().fresh ? std::stoi(session().pending.front().at(0).text)
                                            : no_definition;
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

const std::vector<Kept>& kept() { return session().kept; }

std::string keep(Kept item) {
    if (item.handle.empty()) {
        item.handle = std::to_string(first_handle + kept().size());
    }
    return session().kept.emplace_back(std::move(item)).handle;
}

const Kept* find(int kind, const Json& handle) {
    for (const Kept& item : kept()) {
        if (item.kind == kind && item.handle == handle.text) {
            return &item;
        }
    }
    return nullptr;
}

void forget() {
    for (; !kept().empty(); session().kept.pop_back()) {
        if (kept().back().destroy != nullptr) {
            kept().back().destroy(kept().back().value);
        }
    }
}

}  // namespace pertinent
