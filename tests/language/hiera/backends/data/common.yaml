plain: common
merged: [common]
nothing: common
tree: {a: {low: 1}, other: 2}
