// The classes of the conformance suite. Its README says what each quirk does.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace subjects {

struct Echo {
    std::size_t count = 0;

    void poke(unsigned n);
    static std::string text(std::string_view text) { return std::string(text); }
    static long long number(long long number) { return number; }
};

struct Taken : std::runtime_error {
    using runtime_error::runtime_error;
};
struct Missing {};
struct Closed : std::exception {};

enum class Phase { kActive, kClosed };

struct Account {
    std::string id;
    std::string owner;
    Phase phase;
};

struct Store {
    std::vector<Account> rows;

    Store();
    void close();
};

class Registry {
public:
    explicit Registry(Store& store) : rows_(store.rows) {}
    Registry(const Registry&) = delete;

    const Account& open(const std::string& owner);
    const Account* find(std::string_view id) const;
    void close(const std::string& id);
    void forget(const char* id);
    std::vector<std::string> owners() const;

private:
    std::vector<Account>& rows_;

    std::vector<Account>::iterator row(std::string_view id) const;
};

struct Clock {
    double now = 0;
};

class Bucket {
public:
    Bucket(double capacity, double rate, const Clock& clock)
        : capacity_(capacity), rate_(rate), clock_(clock), tokens_(capacity), since_(clock.now) {}

    double available() const;
    bool take(double tokens);

private:
    double capacity_, rate_;
    const Clock& clock_;
    double tokens_, since_;
};

class Pool {
public:
    std::optional<int> acquire();
    void release(std::size_t item);

private:
    std::vector<bool> is_free_ = {true, true, true};
};

struct Purse {
    long amount;

    void pour(Purse& other);
    std::unique_ptr<Purse> split(long part);
};

class Tickets {
public:
    int next();
    void clear() { last_ = 0; }

private:
    int last_ = 0;
};

extern Tickets tickets;

}  // namespace subjects
