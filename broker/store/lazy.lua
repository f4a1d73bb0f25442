-- A script's code is run anew on every call. So each helper file is a table that fills itself on
-- first use, and a call pays only for the helpers that it touches.

local loaders = {}

local fills_on_first_use = {
  __index = function(helper, field)
    setmetatable(helper, nil)
    loaders[helper]()
    return helper[field]
  end,
}

local function lazy_table()
  return setmetatable({}, fills_on_first_use)
end
