/* A service with `serve`, its own uninstaller with `/remove`, and otherwise an exe installer,
   which answers 1618 the first time and registers itself in the 32-bit view the second.
   With C:\broken there, the installer fails after that, and so does `serve -t`, which is sshd's test.
   A service takes until C:\hold-NAME has gone to stop. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

#define KEY "Software\\Wow6432Node\\Microsoft\\Windows\\CurrentVersion\\Uninstall\\Tool"
#define INSTALLED "C:\\Program Files\\tool setup.exe"
#define SET(name, text) RegSetKeyValueA(HKEY_LOCAL_MACHINE, KEY, name, REG_SZ, text, sizeof text)

static SERVICE_STATUS_HANDLE handle;
static HANDLE stop;

static void report(DWORD state) {
  SERVICE_STATUS status = {SERVICE_WIN32_OWN_PROCESS, state, SERVICE_ACCEPT_STOP};
  SetServiceStatus(handle, &status);
}

static void note(const char *path, const char *line) {
  FILE *file = fopen(path, "ab");
  fprintf(file, "%s\n", line);
  fclose(file);
}

static int exists(const char *path) { return GetFileAttributesA(path) != INVALID_FILE_ATTRIBUTES; }

static void WINAPI control(DWORD code) {
  if (code == SERVICE_CONTROL_STOP) SetEvent(stop);
}

static void WINAPI serve(DWORD count, char **names) {
  stop = CreateEventA(0, TRUE, FALSE, 0);
  handle = RegisterServiceCtrlHandlerA(names[0], control);
  note("C:\\started", names[0]);
  report(SERVICE_RUNNING);
  WaitForSingleObject(stop, INFINITE);
  note("C:\\stopped", names[0]);
  char hold[MAX_PATH];
  snprintf(hold, sizeof hold, "C:\\hold-%s", names[0]);
  while (exists(hold)) Sleep(50);
  report(SERVICE_STOPPED);
}

int main(int count, char **words) {
  SERVICE_TABLE_ENTRYA services[] = {{"", serve}, {0}};
  if (count > 2 && !strcmp(words[2], "-t")) return exists("C:\\broken") && puts("Bad option") >= 0;
  if (count > 1 && !strcmp(words[1], "serve")) return !StartServiceCtrlDispatcherA(services);
  if (count > 1 && !strcmp(words[1], "/remove")) return RegDeleteKeyA(HKEY_LOCAL_MACHINE, KEY);
  if (CreateDirectoryA("C:\\was busy", 0)) return ERROR_INSTALL_ALREADY_RUNNING;
  for (int at = 1; at < count; at++) note("C:\\arguments", words[at]);
  CopyFileA(_pgmptr, INSTALLED, FALSE);
  SET("DisplayName", "Tool");
  SET("DisplayVersion", "3.1 beta");
  SET("UninstallString", INSTALLED " /remove");
  return exists("C:\\broken");
}
