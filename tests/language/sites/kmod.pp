kmod::load { 'bonding': }
kmod::blacklist { 'pcspkr': }
kmod::option { 'mode': module => bonding, option => mode, value => '1' }
kmod::alias { 'bond0': source => bonding }
