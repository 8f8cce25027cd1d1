/* Stands in for `taskkill /F /T /PID N`, since Wine's own has no /T. */
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <tlhelp32.h>

static void end_tree(DWORD pid) {
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32 entry = {.dwSize = sizeof entry};
    TerminateProcess(OpenProcess(PROCESS_TERMINATE, FALSE, pid), 1);
    for (BOOL more = Process32First(snapshot, &entry); more; more = Process32Next(snapshot, &entry))
        if (entry.th32ParentProcessID == pid)
            end_tree(entry.th32ProcessID);
}

int main(int count, char **words) {
    if (count != 5 || strcmp(words[1], "/F") || strcmp(words[2], "/T") || strcmp(words[3], "/PID"))
        return 1;
    end_tree(strtoul(words[4], NULL, 10));
    return 0;
}
