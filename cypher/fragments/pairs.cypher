// (@element, @keys) [key, value] for each value under these keys.
reduce(@pairs = [], @key IN [@key IN keys(@element) WHERE @key IN @keys] |
  @pairs + [@item IN [@stored IN [@element[@key]] | {{>encode(@stored)}}][0] | [@key, @item]])
