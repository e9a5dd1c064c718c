#include "model/request.hpp"
