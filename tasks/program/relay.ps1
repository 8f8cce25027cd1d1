# Takes from stdin what call.ps1, which follows this, needs. launch.ps1 wrote it.
$orchPath, $orchNamed, $orchArguments, $orchOnlyDeclared = [Management.Automation.PSSerializer]::Deserialize(
    [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([IO.StreamReader]::new($OrchStdin).ReadToEnd())))
try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch { }
