/* An installer that only registers NAME at VERSION, and notes its command line in C:\NAME.log.
 * It takes /uninstall, and /exit=N to end with that code; any but 0 and 3010 changes nothing.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define KEY "Software\\Microsoft\\Windows\\CurrentVersion\\Uninstall\\" NAME
#define UNINSTALLER "C:\\Program Files\\" NAME " uninstall.exe"

static void set(const char *name, const char *value) {
    RegSetKeyValueA(HKEY_LOCAL_MACHINE, KEY, name, REG_SZ, value, strlen(value) + 1);
}

int main(void) {
    char self[MAX_PATH], *line = GetCommandLineA(), *forced = strstr(line, "/exit=");
    int code = forced ? atoi(forced + strlen("/exit=")) : 0;
    fprintf(fopen("C:\\" NAME ".log", "a"), "%s\n", line);
    if (code && code != ERROR_SUCCESS_REBOOT_REQUIRED)
        return code;
    if (strstr(line, "/uninstall")) {
        RegDeleteKeyA(HKEY_LOCAL_MACHINE, KEY);
        return code;
    }
    GetModuleFileNameA(NULL, self, MAX_PATH);
    CopyFileA(self, UNINSTALLER, FALSE);
    set("DisplayName", NAME);
    set("DisplayVersion", VERSION);
    set("UninstallString", "\"" UNINSTALLER "\" /uninstall");
    return code;
}
