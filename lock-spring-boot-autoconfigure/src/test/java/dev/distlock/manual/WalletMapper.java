package dev.distlock.manual;

import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;

@Mapper
public interface WalletMapper {

	@Select("SELECT balance FROM wallet WHERE id = #{id}")
	int balance(long id);

	@Update("UPDATE wallet SET balance = #{balance} WHERE id = #{id}")
	void setBalance(long id, int balance);

}
