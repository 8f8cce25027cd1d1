/* Stands in for the task scheduler, since Wine's own runs nothing. A task is a file in C:\tasks.
 * It runs as the caller, not as SYSTEM, but outside the caller's WinRM shell and with no pipes.
 * C:\tasks\log gets each call, and C:\tasks\refuse makes /create fail.
 */
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

static WCHAR xml[8192], line[8192], task[MAX_PATH];

static void append_element(const WCHAR *open) {
    WCHAR *text = wcsstr(xml, open) + wcslen(open);
    wcscat(wcsncat(line, text, wcscspn(text, L"<")), L" ");
}

static int run(void) {
    FILE *file = _wfopen(task, L"rb");
    if (!file)
        return 1;
    fread(xml, sizeof *xml, 8191, file);
    append_element(L"<Command>");
    append_element(L"<Arguments>");
    /* The lab's server ends the processes that have this variable. */
    SetEnvironmentVariableW(L"LAB_COMMAND", NULL);
    SetEnvironmentVariableW(L"LAB_SCHEDULED", L"yes");
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    return !CreateProcessW(NULL, line, NULL, NULL, FALSE, CREATE_NO_WINDOW, NULL, NULL, &startup, &child);
}

int wmain(int count, WCHAR **words) {
    CreateDirectoryW(L"C:\\tasks", NULL);
    FILE *log = fopen("C:\\tasks\\log", "a");
    fprintf(log, "%ls\n", GetCommandLineW());
    fclose(log);
    wcscat(wcscpy(task, L"C:\\tasks\\"), words[count - 1]);
    if (!wcscmp(words[1], L"/run"))
        return run();
    if (!wcscmp(words[1], L"/delete"))
        return !DeleteFileW(task);
    if (GetFileAttributesW(L"C:\\tasks\\refuse") != INVALID_FILE_ATTRIBUTES) {
        fputs("ERROR: Access is denied.\n", stderr);
        return 1;
    }
    return !CopyFileW(words[4], task, FALSE);
}
