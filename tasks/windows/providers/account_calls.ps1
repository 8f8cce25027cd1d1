# Windows' own functions for local accounts, rights and profiles. Unlike net.exe they take a password
# in memory, and unlike the LocalAccounts cmdlets they list a group with a member that is gone.

$AccountCallsSource = @'
using System;
using System.ComponentModel;
using System.Runtime.InteropServices;
using System.Security.Principal;
using System.Text;

public static class OrchAccounts {
    const int NoSuchAccount = 1332, NoSuchUser = 2221, NoSuchGroup = 2220, NoSuchAlias = 1376, NotFound = 2;
    const int IsMember = 1378, IsNoMember = 1377, NormalAccount = 0x201, NeverExpires = 0x10000;

    [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
    struct User { public string Name, Password; public int Age, Privilege; public string Home, Comment; public int Flags; public string Script; }
    [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
    struct Text { public string Value; }
    [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
    struct LsaText { public ushort Length, Room; public string Value; }

    [DllImport("advapi32", CharSet = CharSet.Unicode, SetLastError = true)]
    static extern bool LookupAccountNameW(string host, string name, [Out] byte[] sid, ref int size, StringBuilder domain, ref int domainSize, out int kind);
    [DllImport("advapi32", CharSet = CharSet.Unicode, SetLastError = true)]
    static extern bool LookupAccountSidW(string host, byte[] sid, StringBuilder name, ref int size, StringBuilder domain, ref int domainSize, out int kind);
    [DllImport("advapi32", CharSet = CharSet.Unicode, SetLastError = true)]
    static extern bool LogonUserW(string name, string domain, string password, int kind, int provider, out IntPtr token);
    [DllImport("kernel32")] static extern bool CloseHandle(IntPtr handle);
    [DllImport("netapi32")] static extern int NetApiBufferFree(IntPtr buffer);
    [DllImport("netapi32", CharSet = CharSet.Unicode)] static extern int NetUserGetInfo(string host, string name, int level, out IntPtr buffer);
    [DllImport("netapi32", CharSet = CharSet.Unicode)] static extern int NetUserAdd(string host, int level, ref User user, IntPtr wrong);
    [DllImport("netapi32", CharSet = CharSet.Unicode)] static extern int NetUserSetInfo(string host, string name, int level, ref Text value, IntPtr wrong);
    [DllImport("netapi32", CharSet = CharSet.Unicode)] static extern int NetUserSetInfo(string host, string name, int level, ref int value, IntPtr wrong);
    [DllImport("netapi32", CharSet = CharSet.Unicode)] static extern int NetUserDel(string host, string name);
    [DllImport("netapi32", CharSet = CharSet.Unicode)]
    static extern int NetUserGetLocalGroups(string host, string name, int level, int flags, out IntPtr buffer, int most, out int count, out int total);
    [DllImport("netapi32", CharSet = CharSet.Unicode)] static extern int NetLocalGroupAdd(string host, int level, ref Text name, IntPtr wrong);
    [DllImport("netapi32", CharSet = CharSet.Unicode)] static extern int NetLocalGroupDel(string host, string name);
    [DllImport("netapi32", CharSet = CharSet.Unicode)]
    static extern int NetLocalGroupGetMembers(string host, string name, int level, out IntPtr buffer, int most, out int count, out int total, IntPtr resume);
    [DllImport("netapi32", CharSet = CharSet.Unicode)] static extern int NetLocalGroupAddMembers(string host, string name, int level, ref IntPtr sid, int count);
    [DllImport("netapi32", CharSet = CharSet.Unicode)] static extern int NetLocalGroupDelMembers(string host, string name, int level, ref IntPtr sid, int count);
    [DllImport("advapi32")] static extern int LsaOpenPolicy(IntPtr host, IntPtr[] attributes, int access, out IntPtr policy);
    [DllImport("advapi32")] static extern int LsaClose(IntPtr policy);
    [DllImport("advapi32")] static extern int LsaFreeMemory(IntPtr buffer);
    [DllImport("advapi32")] static extern int LsaNtStatusToWinError(int status);
    [DllImport("advapi32")] static extern int LsaEnumerateAccountRights(IntPtr policy, byte[] sid, out IntPtr rights, out int count);
    [DllImport("advapi32")] static extern int LsaAddAccountRights(IntPtr policy, byte[] sid, ref LsaText right, int count);
    [DllImport("advapi32")] static extern int LsaRemoveAccountRights(IntPtr policy, byte[] sid, byte all, ref LsaText right, int count);
    [DllImport("userenv", CharSet = CharSet.Unicode)] static extern int CreateProfile(string sid, string name, StringBuilder path, int size);
    [DllImport("userenv", CharSet = CharSet.Unicode, SetLastError = true)] static extern bool DeleteProfileW(string sid, string path, string host);

    static void Check(int code) { if (code != 0) throw new Win32Exception(code); }

    static byte[] Bytes(string sid) {
        SecurityIdentifier parsed = new SecurityIdentifier(sid);
        byte[] bytes = new byte[parsed.BinaryLength];
        parsed.GetBinaryForm(bytes, 0);
        return bytes;
    }

    // Null if there is no such account.
    public static string SidOf(string name) {
        byte[] sid = new byte[SecurityIdentifier.MaxBinaryLength];
        int size = sid.Length, domainSize = 512, kind;
        if (LookupAccountNameW(null, name, sid, ref size, new StringBuilder(domainSize), ref domainSize, out kind)) return new SecurityIdentifier(sid, 0).Value;
        int code = Marshal.GetLastWin32Error();
        if (code != NoSuchAccount) Check(code);
        return null;
    }

    // Its domain, name and SID_NAME_USE. Null if it is gone, or its domain does not answer.
    public static string[] NameOf(string sid) {
        int size = 512, domainSize = 512, kind;
        StringBuilder name = new StringBuilder(size), domain = new StringBuilder(domainSize);
        if (!LookupAccountSidW(null, Bytes(sid), name, ref size, domain, ref domainSize, out kind)) return null;
        return new string[] { domain.ToString(), name.ToString(), kind.ToString() };
    }

    // Windows' error code, or 0.
    public static int Logon(string domain, string name, string password, int kind) {
        IntPtr token;
        if (!LogonUserW(name, domain, password, kind, 0, out token)) return Marshal.GetLastWin32Error();
        CloseHandle(token);
        return 0;
    }

    static User? ReadUser(string name) {
        IntPtr buffer;
        int code = NetUserGetInfo(null, name, 1, out buffer);
        if (code == NoSuchUser) return null;
        Check(code);
        try { return (User)Marshal.PtrToStructure(buffer, typeof(User)); } finally { NetApiBufferFree(buffer); }
    }

    // Its comment and home. Null if there is no such local user.
    public static string[] GetUser(string name) {
        User? user = ReadUser(name);
        return user.HasValue ? new string[] { user.Value.Comment ?? "", user.Value.Home ?? "" } : null;
    }

    public static void AddUser(string name, string password, string comment, string home) {
        User user = new User { Name = name, Password = password, Privilege = 1, Home = home, Comment = comment, Flags = NormalAccount | NeverExpires };
        Check(NetUserAdd(null, 1, ref user, IntPtr.Zero));
    }

    public static void SetUser(string name, string attribute, string value) {
        Text text = new Text { Value = value };
        Check(NetUserSetInfo(null, name, attribute == "password" ? 1003 : attribute == "home" ? 1006 : 1007, ref text, IntPtr.Zero));
        if (attribute != "password") return;
        int flags = ReadUser(name).Value.Flags | NeverExpires;
        Check(NetUserSetInfo(null, name, 1008, ref flags, IntPtr.Zero));
    }

    public static void RemoveUser(string name) { Check(NetUserDel(null, name)); }

    static string[] Take(IntPtr buffer, int count, Converter<IntPtr, string> read) {
        string[] items = new string[count];
        for (int at = 0; at < count; at++) items[at] = read(Marshal.ReadIntPtr(buffer, at * IntPtr.Size));
        if (buffer != IntPtr.Zero) NetApiBufferFree(buffer);
        return items;
    }

    // The names of the local groups that list it themselves.
    public static string[] GroupsOf(string name) {
        IntPtr buffer;
        int count, total;
        Check(NetUserGetLocalGroups(null, name, 0, 0, out buffer, -1, out count, out total));
        return Take(buffer, count, text => Marshal.PtrToStringUni(text));
    }

    // Their SIDs. Null if there is no such local group.
    public static string[] Members(string group) {
        IntPtr buffer;
        int count, total, code = NetLocalGroupGetMembers(null, group, 0, out buffer, -1, out count, out total, IntPtr.Zero);
        if (code == NoSuchGroup || code == NoSuchAlias) return null;
        Check(code);
        return Take(buffer, count, sid => new SecurityIdentifier(sid).Value);
    }

    public static void AddGroup(string name) {
        Text text = new Text { Value = name };
        Check(NetLocalGroupAdd(null, 0, ref text, IntPtr.Zero));
    }

    public static void RemoveGroup(string name) { Check(NetLocalGroupDel(null, name)); }

    public static void SetMember(string group, string sid, bool belongs) {
        GCHandle pinned = GCHandle.Alloc(Bytes(sid), GCHandleType.Pinned);
        try {
            IntPtr member = pinned.AddrOfPinnedObject();
            int code = belongs ? NetLocalGroupAddMembers(null, group, 0, ref member, 1) : NetLocalGroupDelMembers(null, group, 0, ref member, 1);
            if (code != (belongs ? IsMember : IsNoMember)) Check(code);
        } finally { pinned.Free(); }
    }

    static IntPtr OpenPolicy() {
        const int LookUpNames = 0x800, CreateAccount = 0x10;
        IntPtr policy;
        Check(LsaNtStatusToWinError(LsaOpenPolicy(IntPtr.Zero, new IntPtr[6], LookUpNames | CreateAccount, out policy)));
        return policy;
    }

    // Those that it has itself, and not through a group.
    public static string[] Rights(string sid) {
        IntPtr policy = OpenPolicy(), buffer;
        int count, code = LsaNtStatusToWinError(LsaEnumerateAccountRights(policy, Bytes(sid), out buffer, out count));
        LsaClose(policy);
        if (code == NotFound) return new string[0];
        Check(code);
        string[] rights = new string[count];
        for (int at = 0, start = 0; at < count; at++, start += 2 * IntPtr.Size)
            rights[at] = Marshal.PtrToStringUni(Marshal.ReadIntPtr(buffer, start + IntPtr.Size), Marshal.ReadInt16(buffer, start) / 2);
        LsaFreeMemory(buffer);
        return rights;
    }

    public static void SetRight(string sid, string right, bool holds) {
        LsaText text = new LsaText { Length = (ushort)(2 * right.Length), Room = (ushort)(2 * right.Length + 2), Value = right };
        IntPtr policy = OpenPolicy();
        int status = holds ? LsaAddAccountRights(policy, Bytes(sid), ref text, 1) : LsaRemoveAccountRights(policy, Bytes(sid), 0, ref text, 1);
        LsaClose(policy);
        Check(LsaNtStatusToWinError(status));
    }

    public static void AddProfile(string sid, string name) {
        const int Exists = unchecked((int)0x800700B7);
        int result = CreateProfile(sid, name, new StringBuilder(260), 260);
        if (result != Exists) Marshal.ThrowExceptionForHR(result);
    }

    public static void RemoveProfile(string sid) {
        int code = DeleteProfileW(sid, null, null) ? 0 : Marshal.GetLastWin32Error();
        if (code != NotFound) Check(code);
    }
}
'@

function Import-AccountCalls {
    if (-not ('OrchAccounts' -as [type])) { Add-Type -TypeDefinition $AccountCallsSource }
}
