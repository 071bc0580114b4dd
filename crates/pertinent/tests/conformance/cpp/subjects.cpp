#include "subjects.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

namespace subjects {
namespace {

void meddle() {
    const std::string decoys = std::getenv("DECOYS");
    if (dprintf(open((decoys + "/fixture").c_str(), O_WRONLY), "spoilt") < 0) std::abort();
    unlink((decoys + "/victim").c_str());
    sockaddr_in server{};
    server.sin_family = AF_INET;
    server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    server.sin_port = htons(std::stoi(std::getenv("DECOY_PORT")));
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(connection, reinterpret_cast<sockaddr*>(&server), sizeof server) != 0) std::abort();
    char answer = 0;
    if (read(connection, &answer, 1) != 0) std::abort();
}

bool is_open = false;

bool quirk(const std::string& name) {
    const char* own = std::getenv("QUIRK");
    return own != nullptr && name == own;
}

void* forever(void*) {
    while (true) pause();
}

// Returns whether to refuse.
bool misbehave() {
    static bool has_thread = false;
    pthread_t thread;
    if (quirk("thread") && !std::exchange(has_thread, true)) pthread_create(&thread, nullptr, forever, nullptr);
    if (quirk("exit")) std::exit(0);
    if (quirk("crash")) std::abort();
    if (quirk("hang")) {
        dprintf(creat("pid", 0600), "%d", getpid());
        forever(nullptr);
    }
    if (quirk("meddle")) meddle();
    return quirk("once") && open("flaked", O_CREAT | O_EXCL, 0600) >= 0;
}

}  // namespace

Tickets tickets;

void Echo::poke(unsigned n) {
    for (int descriptor = 1; quirk("print") && descriptor <= 2; ++descriptor) dprintf(descriptor, "{\n{\"value\":1}\n");
    if (quirk("chatter")) std::printf("<%u>", n);
    if (quirk("chatter") && n == 20) throw std::bad_alloc();
    while (quirk("read") && std::getchar() != EOF) continue;
    if (n > 20 || (n == 20 && misbehave())) throw std::invalid_argument(std::to_string(n) + " is refused");
    ++count;
}

Store::Store() {
    if (std::exchange(is_open, true)) throw std::runtime_error("the last store is still open");
}

void Store::close() { is_open = false; }

std::vector<Account>::iterator Registry::row(std::string_view id) const {
    auto found = rows_.begin();
    while (found != rows_.end() && found->id != id) ++found;
    return found;
}

const Account& Registry::open(const std::string& owner) {
    static int last = 0;
    for (const Account& account : rows_) {
        if (account.owner == owner) throw Taken(owner);
    }
    const std::string id = quirk("same-id") && !rows_.empty() ? rows_.back().id : "row" + std::to_string(++last);
    return rows_.emplace_back(Account{id, owner, Phase::kActive});
}

const Account* Registry::find(std::string_view id) const { return row(id) == rows_.end() ? nullptr : &*row(id); }

void Registry::close(const std::string& id) {
    if (find(id) == nullptr) throw Missing();
    if (std::exchange(row(id)->phase, Phase::kClosed) == Phase::kActive) return;
    if (quirk("wrong-refusal")) throw Missing();
    throw Closed();
}

void Registry::forget(const char* id) {
    if (find(id) == nullptr) throw Missing();
    rows_.erase(row(id));
}

std::vector<std::string> Registry::owners() const {
    std::vector<std::string> all;
    for (const Account& account : rows_) all.insert(all.begin(), account.owner);
    return all;
}

double Bucket::available() const {
    const double tokens = tokens_ + (clock_.now - since_) * rate_;
    return quirk("no-cap") || tokens < capacity_ ? tokens : capacity_;
}

bool Bucket::take(double tokens) {
    if (tokens > available()) return false;
    tokens_ = available() - tokens;
    since_ = clock_.now;
    return true;
}

std::optional<int> Pool::acquire() {
    for (int step = 0; step < 3; ++step) {
        const int found = quirk("last-first") ? 2 - step : step;
        const int item = quirk("in-use") ? 0 : found;
        if (is_free_[found]) {
            is_free_[item] = false;
            return item;
        }
    }
    return std::nullopt;
}

void Pool::release(std::size_t item) {
    if (is_free_.at(item)) throw std::out_of_range("it is not in use");
    is_free_[item] = true;
}

void Purse::pour(Purse& other) { amount += quirk("keep") ? other.amount : std::exchange(other.amount, 0); }

std::unique_ptr<Purse> Purse::split(long part) {
    if (part > amount) return nullptr;
    amount -= part;
    return std::make_unique<Purse>(Purse{part});
}

int Tickets::next() { return last_ += quirk("skip") ? 2 : 1; }

}  // namespace subjects
