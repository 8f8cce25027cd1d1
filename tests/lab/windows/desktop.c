/* Keeps Wine's desktop open, which every PowerShell would otherwise start anew. */
#include <stdio.h>
#include <windows.h>

int main(void) {
    GetDesktopWindow();
    fclose(fopen("C:\\windows\\desktop.ready", "w"));
    Sleep(INFINITE);
}
