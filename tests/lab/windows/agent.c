/* A stand-in agent, and the part of the vendor's MSI that rewrites puppet.conf.
 *
 * With no argument it is a service, which "runs" once as it starts, unless it is paused: it adds
 * the puppet.conf that it saw to C:\lab\runs. `configure` is the MSI's custom action.
 */
#include <stdio.h>
#include <string.h>
#include <windows.h>

#define DATA "C:\\ProgramData\\PuppetLabs\\puppet"
#define CONF DATA "\\etc\\puppet.conf"
#define STATE DATA "\\cache\\state"
#define REMEMBERED "SOFTWARE\\WOW6432Node\\Puppet Labs\\PuppetInstaller"

static SERVICE_STATUS_HANDLE handle;
static HANDLE stop;
static char conf[8192];

static BOOL exists(const char *path) { return GetFileAttributesA(path) != INVALID_FILE_ATTRIBUTES; }

static void append(const char *path, const char *text) {
    FILE *file = fopen(path, "ab");
    fputs(text, file);
    fclose(file);
}

static void read_conf(void) {
    FILE *file = fopen(CONF, "rb");
    conf[0] = '\n';
    if (file) {
        fread(conf + 1, 1, sizeof conf - 2, file);
        fclose(file);
    }
}

/* Strongest first: the property, a line that starts with exactly `key=`, the registry, the default. */
static void settle(const char *key, const char *name, const char *property, const char *fallback) {
    char value[256], start[64], *line;
    DWORD size = sizeof value;
    sprintf(start, "\n%s=", key);
    if (*property)
        strcpy(value, property);
    else if ((line = strstr(conf, start)))
        sscanf(line + strlen(start), "%255[^\r\n]", value);
    else if (RegGetValueA(HKEY_LOCAL_MACHINE, REMEMBERED, name, RRF_RT_REG_SZ, NULL, value, &size))
        strcpy(value, fallback);
    if (!*value)
        return;
    WritePrivateProfileStringA("main", key, value, CONF);
    RegSetKeyValueA(HKEY_LOCAL_MACHINE, REMEMBERED, name, REG_SZ, value, strlen(value) + 1);
}

/* It waits, with puppet.conf rewritten, for as long as C:\lab\hold exists. */
static void configure(const char *environment, const char *mode, const char *server) {
    char note[600];
    read_conf();
    settle("environment", "RememberedPuppetAgentEnvironment", environment, "");
    settle("server", "RememberedPuppetServer", server, "puppet");
    WritePrivateProfileStringA("main", "serverport", NULL, CONF);
    WritePrivateProfileStringA("main", "manage_internal_file_permissions", "false", CONF);
    sprintf(note, "%s environment=%s mode=%s\n", VERSION, environment, mode);
    append("C:\\lab\\installs", note);
    while (exists("C:\\lab\\hold"))
        Sleep(50);
}

/* A run in progress, for as long as C:\lab\running exists. */
static void hold_run_lock(void) {
    char pid[16];
    sprintf(pid, "%lu", GetCurrentProcessId());
    append(STATE "\\agent_catalog_run.lock", pid);
    while (exists("C:\\lab\\running"))
        Sleep(50);
}

static void report(DWORD state) {
    SERVICE_STATUS status = {SERVICE_WIN32_OWN_PROCESS, state, SERVICE_ACCEPT_STOP};
    SetServiceStatus(handle, &status);
}

static void WINAPI control(DWORD code) {
    if (code == SERVICE_CONTROL_STOP) {
        report(SERVICE_STOP_PENDING);
        SetEvent(stop);
    }
}

/* Like the real one, it reads its settings first and then keeps to them. */
static void WINAPI serve(DWORD count, char **arguments) {
    stop = CreateEventA(NULL, TRUE, FALSE, NULL);
    handle = RegisterServiceCtrlHandlerA(arguments[0], control);
    read_conf();
    report(SERVICE_RUNNING);
    BOOL has_run = FALSE;
    do {
        if (!has_run && (has_run = !exists(STATE "\\agent_disabled.lock")))
            append("C:\\lab\\runs", strcat(conf, "\f") + 1);
    } while (WaitForSingleObject(stop, 50) == WAIT_TIMEOUT);
    report(SERVICE_STOPPED);
}

int main(int count, char **words) {
    SERVICE_TABLE_ENTRYA services[] = {{"", serve}, {0}};
    if (count == 1)
        return strstr(VERSION, "broken") || !StartServiceCtrlDispatcherA(services);
    if (!strcmp(words[1], "configure"))
        configure(words[2], words[3], words[4]);
    else if (!strcmp(words[1], "run"))
        hold_run_lock();
    else
        printf("Version:      %s\nGO version:   go1.22.1\n", VERSION);
    return 0;
}
