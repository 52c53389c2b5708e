; The Windows installer, for Inno Setup 6.3 or later. After `python -m build.bundle`, run:
;   iscc /DVersion=0.1.0 build\bundle\glycast.iss
; Add /DEdition=glycast-neural for the neural edition. Either edition replaces the other.

#ifndef Version
  #error Give the version, as in /DVersion=0.1.0
#endif
#ifndef Edition
  #define Edition "glycast"
#endif

[Setup]
AppId=Glycast
AppName=Glycast
AppVersion={#Version}
SourceDir=..\..
OutputDir=dist
OutputBaseFilename={#Edition}-{#Version}-setup
SetupIconFile=.cache\bundle\glycast.ico
UninstallDisplayIcon={app}\glycast-window.exe
LicenseFile=dist\{#Edition}\LICENSE.txt
DefaultDirName={autopf}\Glycast
DisableProgramGroupPage=yes
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
MinVersion=10.0.17763
SolidCompression=yes
WizardStyle=modern

[Tasks]
Name: desktopicon; Description: "{cm:CreateDesktopIcon}"

[InstallDelete]
; A library left over from another version could be loaded in place of this one's.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "dist\{#Edition}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Glycast"; Filename: "{app}\glycast-window.exe"
Name: "{autoprograms}\Glycast demo"; Filename: "{app}\glycast-window.exe"; Parameters: "--demo"
Name: "{autodesktop}\Glycast"; Filename: "{app}\glycast-window.exe"; Tasks: desktopicon

[Run]
Filename: "{app}\glycast-window.exe"; Description: "{cm:LaunchProgram,Glycast}"; Flags: postinstall nowait skipifsilent
