module Orch
  # Any value as what JSON can hold.
  module Plain
    module_function

    def of(value)
      case value
      when nil, true, false, Integer then value
      when Float then value.finite? ? value : value.to_s
      when Array then value.map { |item| of(item) }
      when Hash then value.to_h { |key, item| [text(key), of(item)] }
      when Time then value.iso8601
      else text(value)
      end
    end

    def text(value)
      string = value.to_s
      string = string.dup.force_encoding('UTF-8') if [Encoding::BINARY, Encoding::US_ASCII].include?(string.encoding)
      string.encode('UTF-8', invalid: :replace, undef: :replace).scrub
    end
  end
end
