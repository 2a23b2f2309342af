function __gpuready_offers
    set -l earlier (commandline -opc)
    set -l typed (commandline -ct)
    gpuready --complete $earlier[2..] "=$typed"; or __fish_complete_path "$typed"
end
complete -c gpuready -f -a '(__gpuready_offers)'
