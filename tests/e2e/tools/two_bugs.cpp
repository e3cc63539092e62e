// `two_bugs HOW MODULE` has two bugs that end alike. One needs a float division, and the other only
// a function. A reduction that cannot tell them apart loses the division.
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <vector>

static std::string how;
static int *volatile nowhere;
static sigjmp_buf recovery;
static volatile size_t too_far = 40;

static void give_up() {
  fputs("Compilation failed\n", stderr);
  exit(1);
}

static void check_register() { abort(); }
static void fetch_register() { check_register(); }
static void use_register() { fetch_register(); }

// Both bugs go through here, so only the callers tell them apart.
static void fail(const char *cause) {
  std::vector<char> bytes(4);
  char source[64] = {};
  if (how == "exit") give_up();
  if (how == "helpers") use_register();
  if (how == "uncaught" || how == "caught" || how == "wrapped") bytes.at(too_far) = 0;
  if (how == "index") bytes[too_far] = 0;
  if (how == "memcpy") memcpy(bytes.data(), source, too_far);
  if (how == "quoted") fprintf(stderr, "error: cannot select '%s'\n", cause);
  *nowhere = 0;
}

static int lower_division(int depth) {
  if (how == "overflow") return lower_division(depth + 1) + 1;
  fail("OpFDiv");
  return 0;
}

static int abort_function(int depth) {
  if (how == "overflow") return abort_function(depth + 1) + 1;
  fail("OpFunction");
  return 0;
}

static void one_switch(bool divides) {
  if (divides) *nowhere = 1;
  *nowhere = 2;
}

static void report_crash(int) {
  fputs("internal compiler error\n", stderr);
  _exit(3);
}

int main(int, char **argv) {
  how = argv[1];
  std::ifstream file(argv[2], std::ios::binary);
  std::vector<uint32_t> words;
  for (uint32_t word; file.read(reinterpret_cast<char *>(&word), 4);) words.push_back(word);
  if (words.empty() || words[0] != 0x07230203) {
    fputs("error: this is no SPIR-V\n", stderr);
    return 1;
  }
  bool divides = false, has_function = false;
  for (size_t at = 5; at < words.size(); at += words[at] >> 16) {
    divides |= (words[at] & 0xffff) == 136;
    has_function |= (words[at] & 0xffff) == 54;
  }

  fputs("error: no display is open\n", stderr);
  if (how == "handled") {
    signal(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
    if (!sigsetjmp(recovery, 1)) *nowhere = 0;
    signal(SIGSEGV, SIG_DFL);
  }
  if (how == "handler") signal(SIGSEGV, report_crash);
  if (how == "switch" && has_function) one_switch(divides);

  auto compile = [&] { return divides ? lower_division(0) : has_function ? abort_function(0) : 0; };
  if (how != "caught" && how != "wrapped") return compile();
  try {
    try {
      return compile();
    } catch (const std::out_of_range &) {
      if (how == "wrapped") throw std::runtime_error("compilation failed");
      throw;
    }
  } catch (const std::exception &) {
    fputs("error: out of range\n", stderr);
    return 1;
  }
}
