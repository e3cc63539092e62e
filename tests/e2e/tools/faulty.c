// A tool with two silent crashes: on a float division, and else on a float multiplication.
// With a second argument, both are on the same line.
#include <stdint.h>
#include <stdio.h>

enum { OP_F_MUL = 133, OP_F_DIV = 136 };

static int has(const char *path, uint32_t opcode) {
  FILE *file = fopen(path, "rb");
  uint32_t word;
  fseek(file, 20, SEEK_SET);
  while (fread(&word, 4, 1, file) == 1) {
    if ((word & 0xffff) == opcode) return 1;
    fseek(file, 4 * ((word >> 16) - 1), SEEK_CUR);
  }
  return 0;
}

static volatile int *volatile nowhere;
static void lower_division(void) { *nowhere = 1; }
static void lower_multiplication(void) { *nowhere = 2; }

int main(int argc, char **argv) {
  int divides = has(argv[1], OP_F_DIV), multiplies = has(argv[1], OP_F_MUL);
  if (divides || (multiplies && argc > 2)) lower_division();
  if (multiplies) lower_multiplication();
  return 0;
}
