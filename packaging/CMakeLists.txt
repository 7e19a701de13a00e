# Units, manual pages, completions and packages
