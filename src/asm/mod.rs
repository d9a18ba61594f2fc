//! Assembly, in and out.
