/* Stands in for a program of Windows: adds its arguments to the file LOG, and exits with CODE. */
#include <stdio.h>

int main(int count, char **words) {
    FILE *log = fopen(LOG, "ab");
    for (int at = 1; at < count; at++)
        fprintf(log, "%s%c", words[at], at + 1 < count ? '\t' : '\n');
    fclose(log);
    return CODE;
}
