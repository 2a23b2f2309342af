Register-ArgumentCompleter -Native -CommandName gpuready, gpuready.exe -ScriptBlock {
    param($typed, $line, $cursor)
    $earlier = @($line.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
    gpuready --complete @earlier "=$typed"
}
