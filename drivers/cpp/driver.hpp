// Performs calls on C++ code for pertinent, and reports what happened. It never judges.
//
// The protocol is in docs/protocol.md. These headers are the part of the driver that is the same
// for every binding. The program around them is generated, with a case for each `Definition`: a
// numbered piece of the binding's source. A case passes an `Argument` for each parameter, and hands
// the result to `finish` or `create`.
//
// The generated code names only shapes (`S`), which are the forms of values in the protocol, and
// leaves each choice of a C++ type to the compiler. A *native* describes such a type to pertinent.
// A *sentinel* is a result by which the program says that it has refused a call.
#pragma once

#include "compounds.hpp"
#include "objects.hpp"

namespace pertinent {

// Records a native before `main` starts. Code that mentions this variable makes the compiler
// instantiate it, so pertinent learns the types of a call without the call being made.
template <int Definition, int Position, Native (*Describe)()>
inline const bool noted = note(Definition, Position, Describe().json());

// The note `exact` tells the exporter that a test must spell the type out.
template <class S, class T, bool IsExact>
Native argument_native() {
    return S::template native<T>().noting("exact", IsExact);
}

// Builds an argument of the current call as the type `T`.
template <int Definition, int Position, class S, class T = typename S::DefaultType,
          bool IsExact = true>
T exact() {
    static_cast<void>(noted<Definition, Position, argument_native<S, T, IsExact>>);
    return S::template build<T>(argument(Position));
}

// An argument that converts itself to the type that the callee asks for. It cannot be copied, so
// that a template which would keep it unconverted fails to compile.
template <int Definition, int Position, class S>
struct Argument {
    Argument() = default;
    Argument(const Argument&) = delete;
    Argument& operator=(const Argument&) = delete;

    template <class T, std::enable_if_t<S::template builds<std::remove_cv_t<T>>, int> = 0>
    operator T() const {
        return exact<Definition, Position, S, std::remove_cv_t<T>, false>();
    }
};

// Tells a void call from any other. `(call, Nothing{})` uses the comma operator below and gives a
// `Returned`. If the call is void, it uses the built-in comma and gives `Nothing`.
struct Nothing {};

template <class T>
struct Returned {
    T&& value;
};

template <class T>
Returned<T> operator,(T&& value, Nothing /*nothing*/) {
    return {std::forward<T>(value)};
}

// Whether a result is a sentinel. A sentinel matches only a result of the same kind, so `false` is
// not `0`.
template <class T>
bool equals(const T& value, const Json& sentinel) {
    if constexpr (is_nullable<T>) {
        if (!value) {
            return sentinel.is("null");
        }
    }

    if constexpr (std::is_same_v<T, bool>) {
        return sentinel.is(value ? "true" : "false");
    } else if constexpr (std::is_arithmetic_v<T>) {
        // The other words are `true`, `false` and `null`, which end with a letter.
        const bool is_number = sentinel.kind == Json::Kind::word && sentinel.text.back() <= '9';
        return is_number && value == static_cast<T>(std::stoll(sentinel.text));
    } else if constexpr (is_string<T>) {
        return sentinel.kind == Json::Kind::string && std::string_view(value) == sentinel.text;
    } else {
        return false;
    }
}

// Ends the current call if its result is one of its sentinels.
template <class T>
void check_sentinels(const T& value) {
    for (std::size_t index = 0; index < sentinels().items.size(); ++index) {
        if (equals(value, sentinels().at(index))) {
            throw EarlyAnswer{"{\"sentinel\":" + std::to_string(index) + '}'};
        }
    }
}

// The native of a call's whole result. Its notes say what an exported test must do to reach the
// value, and which sentinels the value can be.
template <class S, class T>
Native returned_native() {
    if constexpr (std::is_void_v<T>) {
        return {"void"};
    } else if constexpr (is_future<T>) {
        return returned_native<S, decltype(std::declval<T&>().get())>().noting("future");
    } else {
        using Value = Bare<T>;
        return result_native<S, T>()
            .noting("nullable", is_nullable<T>)
            .noting("optional", is_optional<T>)
            .noting("boolean", std::is_same_v<Value, bool>)
            .noting("number", std::is_arithmetic_v<Value> && !std::is_same_v<Value, bool>)
            .noting("string", is_string<T>);
    }
}

// The JSON of a void call's result.
template <int Definition, class S>
std::string outcome(Nothing /*nothing*/) {
    static_assert(std::is_same_v<S, Unit>,
                  "the call returns nothing, but the specification has a result for it");
    return "null";
}

// The JSON of a call's result. A future is waited for first.
template <int Definition, class S, class T>
std::string outcome(Returned<T> returned) {
    if constexpr (is_future<T>) {
        return outcome<Definition, S>((returned.value.get(), Nothing{}));
    } else {
        check_sentinels(returned.value);
        return read<S>(std::forward<T>(returned.value));
    }
}

// Answers the current call with what it has returned.
template <int Definition, class S, class T>
void finish(Returned<T> returned) {
    static_cast<void>(noted<Definition, result_position, returned_native<S, T>>);
    reply(outcome<Definition, S>(Returned<T>{std::forward<T>(returned.value)}));
}

template <int Definition, class S>
void finish(Nothing nothing) {
    reply(outcome<Definition, S>(nothing));
}

// Computes the type inside any futures and optionals. Only the type of the null pointer that it
// returns is ever used.
template <class T>
auto* held_in() {
    if constexpr (is_future<T>) {
        return held_in<decltype(std::declval<T&>().get())>();
    } else if constexpr (std::is_reference_v<T> || !is_optional<T>) {
        return static_cast<Bare<T>*>(nullptr);
    } else {
        return held_in<Bare<Pointee<T>>>();
    }
}

// What the driver keeps for each object that the function `Make` creates.
template <class Make>
using Held = std::remove_pointer_t<decltype(held_in<std::invoke_result_t<Make>>())>;

// Calls `make`, and keeps its object under the current call's handle.
template <int Class, class HeldType, class Make>
void adopt_made(Object<Class, HeldType> objects, Make make) {
    using Made = decltype(make());
    // A bound class may itself look like an optional, and is then not unwrapped.
    constexpr bool is_optional_class = std::is_same_v<Made, HeldType> && is_optional<Made>;

    if constexpr (std::is_reference_v<Made>) {
        objects.adopt(make(), handle().text);
    } else if constexpr (is_nullable<Made> && !is_optional_class) {
        Made made = make();
        check_sentinels(made);
        if (!made) {
            unfit(is_optional<Made> ? "std::nullopt" : "nullptr");
        }
        if constexpr (is_optional<Made>) {
            objects.adopt(keep_alive(new HeldType(std::move(*made))), handle().text);
        } else {
            objects.adopt(keep_alive(new HeldType(std::move(made))), handle().text);
        }
    } else {
        objects.adopt(keep_alive(new HeldType(make())), handle().text);
    }
}

// The native of what a creation gives.
template <class Objects, class Made>
Native creation_native() {
    using HeldType = std::remove_pointer_t<typename Objects::DefaultType>;
    constexpr bool is_optional_class = std::is_same_v<Made, HeldType> && is_optional<Made>;
    return is_optional_class ? Native{type_name<Made>()} : returned_native<Unit, Made>();
}

// Answers the current call by making an object. The object is made in its final place, so it need
// not be movable.
template <int Definition, class Objects, class Make>
void create(Make make) {
    static_assert(!std::is_void_v<decltype(make())>, "the call gives no object");
    static_cast<void>(
        noted<Definition, result_position, creation_native<Objects, decltype(make())>>);

    // After a compile error in `make`, GCC instantiates both branches. So neither may call `create`
    // again, or compiling would never end.
    if constexpr (is_future<decltype(make())> && !std::is_reference_v<decltype(make())>) {
        adopt_made(Objects{}, [&] { return make().get(); });
    } else {
        adopt_made(Objects{}, make);
    }
    reply();
}

// Whether the exception that is being handled is a `Type`.
template <class Type>
bool is_current() {
    try {
        throw;
    } catch (const Type&) {
        return true;
    } catch (...) {
        return false;
    }
}

}  // namespace pertinent
