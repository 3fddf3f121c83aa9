// Tells what may be done with a memfd, and with an unlinked file in the current folder.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void try_file(const char* kind, int file) {
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  printf("%s: write %s", kind, write(file, "x", 1) == 1 ? "yes" : "no");
  printf(", open %s", open(path, O_RDONLY) >= 0 ? "yes" : "no");
  if (fcntl(file, F_SETFL, O_APPEND) == 0)
    printf(", append %s\n", write(file, "x", 1) == 1 ? "yes" : "no");
}

int main(void) {
  try_file("memfd", memfd_create("file", 0));
  const int file = open("file", O_RDWR | O_CREAT, 0600);
  unlink("file");
  try_file("unlinked file", file);
  return 0;
}
