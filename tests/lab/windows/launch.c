/* Starts a command line as a Windows service would, on a hidden console. Without a console,
 * pwsh.exe runs nothing and exits with 0.
 *
 * The line comes in LAB_LINE, since Wine would quote arguments anew. LAB_STATUS names a file for
 * the exit code, of which Unix keeps 8 bits. Built with -DPOWERSHELL, this is powershell.exe, which
 * hands its arguments to pwsh.exe.
 */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#define LONGEST 32768
#define NOT_FOUND 9009

static WCHAR line[2 * LONGEST];

static DWORD run(WCHAR *command) {
    STARTUPINFOW startup = {
        .cb = sizeof startup,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
        .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
        .hStdError = GetStdHandle(STD_ERROR_HANDLE),
    };
    PROCESS_INFORMATION child;
    DWORD code, flags = GetConsoleCP() ? 0 : CREATE_NO_WINDOW;
    if (!CreateProcessW(NULL, command, NULL, NULL, TRUE, flags, NULL, NULL, &startup, &child))
        return NOT_FOUND;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    return code;
}

#ifdef POWERSHELL

int wmain(void) {
    WCHAR *rest = GetCommandLineW();
    for (BOOL quoted = FALSE; *rest && (quoted || *rest != L' '); rest++)
        quoted ^= *rest == L'"';
    return run(lstrcatW(lstrcpyW(line, L"C:\\pwsh\\pwsh.exe"), rest));
}

#else

/* Reads a variable, and keeps it from the command. */
static BOOL take(const WCHAR *name, WCHAR *value, DWORD size) {
    BOOL found = GetEnvironmentVariableW(name, value, size) > 0;
    SetEnvironmentVariableW(name, NULL);
    return found;
}

int wmain(void) {
    WCHAR value[MAX_PATH];
    if (!GetConsoleCP())
        return run(lstrcpyW(line, GetCommandLineW()));
    if (take(L"LAB_CODEPAGE", value, MAX_PATH)) {
        SetConsoleCP(_wtoi(value));
        SetConsoleOutputCP(_wtoi(value));
    }
    if (take(L"LAB_FOLDER", value, MAX_PATH))
        SetCurrentDirectoryW(value);
    take(L"LAB_LINE", line, LONGEST);
    BOOL report = take(L"LAB_STATUS", value, MAX_PATH);
    DWORD code = run(line);
    if (report) {
        FILE *status = _wfopen(value, L"w");
        fprintf(status, "%lu", code);
        fclose(status);
    }
    return code;
}

#endif
